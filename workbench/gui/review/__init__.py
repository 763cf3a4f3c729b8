"""The Review, Map and Insight tabs."""
