"""Working with the text of a long file: its pages and rows, searching it, and sums."""
