"""Skills: installed, scanned, run and built."""
