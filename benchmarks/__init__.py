"""Measurements of the real `ivy` process against loopback stand-ins. See docs/figures.md."""
