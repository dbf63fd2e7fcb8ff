"""The one agent loop, tools, the model gateway, cards, Undo and the `Feature` type."""
