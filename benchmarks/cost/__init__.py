"""What a busy day of model calls would cost. A scenario, not a bill."""
