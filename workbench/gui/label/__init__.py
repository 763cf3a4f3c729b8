"""The Label tab: an item, and the means to answer."""
