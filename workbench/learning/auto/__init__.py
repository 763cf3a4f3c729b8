"""The parts of the Auto strategy: its views of the items, its tuning and its score."""
