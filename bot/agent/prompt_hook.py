"""What a feature is given while a prompt is built, and what it adds to that prompt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from bot.agent.transcript import Block
from config.core import Tx

T = TypeVar("T")


@dataclass(frozen=True)
class PromptState:
    tx: Tx
    earlier: Sequence[Block]
    """The conversation before this run, as far as the model sees it."""
    own: Sequence[Block]
    """The steps of this run."""
    clean: bool = False
    """The prompt is for a clean step, and must hold no outside text."""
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


@dataclass(frozen=True)
class PromptPart:
    rule: str = ""
    """A line of the system prompt. It should seldom change, or the provider's cache is lost."""
