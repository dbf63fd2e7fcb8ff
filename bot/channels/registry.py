"""The list of channels.

Each name is a folder here. Its `feature.py` declares a `FEATURE` with a `ChannelSpec`, a set-up
step and a check. Its `adapter.py`, which only `bot.main` imports, has a `connect`.
"""

from importlib import import_module

from bot.agent.feature import Feature

NAMES = ("telegram", "whatsapp", "web")


def load() -> list[Feature]:
    return [import_module(f"bot.channels.{name}.feature").FEATURE for name in NAMES]
