"""Health, metrics and Sentry."""
