"""Reading pages, feeds and search results."""
