"""Skills, and the abilities that are missing."""
