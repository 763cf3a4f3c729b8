"""Turning items into the vectors that the models learn from."""
