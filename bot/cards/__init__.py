"""Cards: stored actions shown in full, with the buttons that decide them."""
