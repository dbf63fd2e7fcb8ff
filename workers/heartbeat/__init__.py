"""The passes of the heartbeat that read outside systems or ask a model."""
