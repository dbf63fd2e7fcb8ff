"""The control room: pages over the same rows, and the same actions, as the chat."""
