"""The way to a model. Start at `gateway`."""
