"""What a model may do: one typed function per tool."""
