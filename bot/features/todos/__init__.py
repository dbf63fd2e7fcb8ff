"""To-dos and priorities."""
