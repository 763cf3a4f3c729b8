"""A workbench for labeling data with probabilities."""
