"""What Ivy knows beyond the conversation in view."""
