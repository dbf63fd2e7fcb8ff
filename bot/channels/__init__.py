"""Channels translate between a platform and Ivy; they decide nothing."""
