"""Work that starts by itself: routines, the night shift and own work."""
