"""The list of features. Each name is a folder here, whose `feature.py` declares a `FEATURE`."""

from importlib import import_module

from bot.agent.feature import Feature

NAMES = (
    "reminders",
    "todos",
    "profile",
    "files",
    "web",
    "mail",
    "calendar",
    "mcp",
    "team",
    "skills",
    "invoices",
    "watching",
    "alerts",
    "routines",
    "oversight",
    "briefings",
)


def load() -> list[Feature]:
    return [import_module(f"bot.features.{name}.feature").FEATURE for name in NAMES]
