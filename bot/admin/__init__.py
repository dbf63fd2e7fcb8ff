"""Running Ivy: the control room, set-up, the doctor and monitoring."""
