"""Models, strategies and the accuracy estimate: arrays in, arrays out."""
