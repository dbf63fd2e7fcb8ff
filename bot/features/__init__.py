"""What Ivy can do, one folder each. `registry` lists them."""
