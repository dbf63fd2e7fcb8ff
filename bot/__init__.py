"""Channels, the pipeline, the agent and its tools. Internal."""
