"""Reading, drafting, sending and tidying mail."""
