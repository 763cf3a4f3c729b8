"""The project: data, labels and model, joined."""
