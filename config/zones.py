"""Time zones by name, as people, models and calendar programs spell it."""

from contextlib import suppress
from functools import cache
from zoneinfo import ZoneInfo, available_timezones


def named(typed: str) -> ZoneInfo | None:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(typed)  # Listing all names is slow, and seldom needed.
    name = usual_name(typed.strip().replace(" ", "_"))
    return ZoneInfo(name) if name else None


def usual_name(name: str) -> str | None:
    """`Europe/Berlin` for `europe/berlin`."""
    return _by_lower_case().get(name.lower())


@cache
def _by_lower_case() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
