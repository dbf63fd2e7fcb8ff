"""The checks of `ivy doctor`."""
