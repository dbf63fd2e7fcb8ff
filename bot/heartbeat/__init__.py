"""Between conversations: code detects, and a model is woken only for something new."""
