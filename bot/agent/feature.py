"""What a feature declares. The core works through these declarations, and names no feature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from config.core import Core, Row, Tx


@dataclass(frozen=True)
class Command:
    """A chat command. It runs in the transaction that stores it, and needs no model."""

    name: str
    handle: Callable[[Tx, Row, str], str | None]
    """Takes the input's row and the words after the name, and returns the answer in Markdown."""
    help: Callable[[], str]
    """Returns its line in the menu, in the owner's language."""
    aliases: Sequence[str] = ()
    takes_words: bool = True


@dataclass(frozen=True)
class Feature:
    commands: Sequence[Command] = ()


def features(holder: Core | Tx) -> Sequence[Feature]:
    """Return the features that `bot.startup` has passed down, in the order of their list."""
    return holder.features
