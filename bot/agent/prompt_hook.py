"""What a feature is given while a prompt is built, and what it adds to that prompt.

What was open at the last handover stands in the cached part of the prompt, and <now> has what
came since. A handover follows a pause or a compaction, when the cache is cold anyway.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol, TypeVar

from bot.agent.handles import Handle, own_words
from bot.agent.transcript import Block
from config.core import Tx
from config.tables.base import TextRow

T = TypeVar("T")
R = TypeVar("R", bound="_Dated")

MOST_LISTED = 10


class _Dated(Protocol):
    @property
    def created_at(self) -> datetime: ...


@dataclass(frozen=True)
class PromptState:
    tx: Tx
    earlier: Sequence[Block]
    """The conversation before this run, as far as the model sees it."""
    own: Sequence[Block]
    """The steps of this run."""
    clean: bool = False
    """The prompt is for a clean step, and must hold no outside text."""
    tainted: bool = False
    """The prompt holds outside text already, so nothing need be hidden."""
    handed_over: datetime | None = None
    _loaded: dict[object, Any] = field(default_factory=dict)

    @property
    def blocks(self) -> Sequence[Block]:
        return (*self.earlier, *self.own)

    def once(self, load: Callable[[Tx], T]) -> T:
        """Return `load(tx)`, which runs once however many tools and hooks ask for it."""
        if load not in self._loaded:
            self._loaded[load] = load(self.tx)
        loaded: T = self._loaded[load]
        return loaded

    def hides(self, row: TextRow) -> bool:
        """True if the row would taint the prompt, and must be named by a `handle`."""
        return bool(row.outside) and not self.tainted

    def handle(self, known: str, words: str, tool: str = "") -> str:
        """Return the line for a hidden row, whose `words` the model can read with `tool`."""
        hidden = f"{known} (text hidden{tool and f'; see {tool}'})"
        return Handle(hidden, words).line(own_words(self.own))

    def split(self, rows: Sequence[R]) -> tuple[list[R], list[R]]:
        """Return the first few of the rows made before the handover, and of the rest."""
        old = [row for row in rows if self.handed_over and row.created_at <= self.handed_over]
        return old[:MOST_LISTED], [row for row in rows if row not in old][:MOST_LISTED]


@dataclass(frozen=True)
class PromptPart:
    rule: str = ""
    """A line of the system prompt. It should seldom change, or the provider's cache is lost."""
    settled: Sequence[str] = ()
    """Lines for the cached part. No handle belongs here, as it changes with the owner's words."""
    now: Sequence[str] = ()
    """Lines for <now>."""
