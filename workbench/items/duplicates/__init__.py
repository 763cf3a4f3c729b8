"""Records of one work, such as a paper that several databases list: finding them, and keeping the joins."""
