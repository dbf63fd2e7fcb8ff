"""Cards that wait for a tap, and changes that offer Undo."""
