"""Keywords and vectors, over entries and conversation."""
