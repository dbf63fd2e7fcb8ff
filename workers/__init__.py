"""Jobs that run on RQ. Internal."""
