"""One module for each part of the menu, with its `ROUTES`."""
