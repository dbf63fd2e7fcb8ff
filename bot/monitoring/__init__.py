"""What Ivy tells machines about herself: health, metrics and failures."""
