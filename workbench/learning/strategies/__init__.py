"""The strategies, one to a file. Each pairs a model with a rule for what to ask next."""
