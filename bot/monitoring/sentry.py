"""Sentry, if the owner asked for it."""

from config.settings import Settings


def start(settings: Settings) -> None:
    """Does nothing without IVY_SENTRY_DSN."""
