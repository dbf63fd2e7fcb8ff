"""Handles, which name an outside object to a model without showing its words."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bot.agent import transcript
from bot.agent.transcript import Block, Role

_WORD = re.compile(r"\w+")
# A word, or signs other than one plain mark. Those can spell things too, as circled letters do.
_PART = re.compile(r"\w+|[^\w\s]{2,}|[^\w\s.,:;!?'’\"„“”()/–-]")
_SHORTEST_MATCH = 3
_SHORTEST_PART = 5


class Handle(NamedTuple):
    known: str
    """What code knows, such as the id and the time. No outside words, and no model's."""
    words: str = ""
    """The object's own text. A model is told only which of the owner's words occur in it."""

    def line(self, owners_words: str) -> str:
        theirs = set(words_in(self.words))
        shared = [
            word
            for word in dict.fromkeys(words_in(owners_words))
            if len(word) >= _SHORTEST_MATCH and any(_alike(word, other) for other in theirs)
        ]
        return f"{self.known}; has the owner's words: {', '.join(shared)}" if shared else self.known


def _alike(word: str, other: str) -> bool:
    """A part counts too, for plurals and compounds."""
    shorter, longer = sorted((word, other), key=len)
    return word == other or (len(shorter) >= _SHORTEST_PART and shorter in longer)


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def is_made_of(text: str, words: str) -> bool:
    """True if `text` has no word or sign more often than `words` have it."""
    return Counter(_PART.findall(text.casefold())) <= Counter(_PART.findall(words.casefold()))


def own_words(steps: Sequence[Block]) -> str:
    """Return what the owner typed or said in a run, without forwards, quotes and files."""
    inputs = (step.head for step in steps if step.head.role == Role.INPUT)
    return "\n".join(transcript.without_outside(head, "") for head in inputs)
