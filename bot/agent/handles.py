"""Handles, which name an outside object to a model without showing its words."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bot.agent import transcript
from bot.agent.transcript import Block, Role
from bot.readers import words as search_words

# A word, or signs other than one plain mark. Those can spell things too, as circled letters do.
_PART = re.compile(r"\w+|[^\w\s]{2,}|[^\w\s.,:;!?'’\"„“”()/–-]")


class Handle(NamedTuple):
    known: str
    """What code knows, such as the id and the time. No outside words, and no model's."""
    words: str = ""
    """The object's own text. A model is told only which of the owner's words occur in it."""

    def line(self, owners_words: str) -> str:
        # Either side may hold a compound of which the other has a part.
        parts = set(search_words.indexed(self.words))
        whole = {form for forms in search_words.asked(self.words).values() for form in forms}
        shared = ", ".join(
            word
            for word, forms in search_words.asked(owners_words).items()
            if parts.intersection(forms) or whole.intersection(search_words.indexed(word))
        )
        return f"{self.known}; has the owner's words: {shared}" if shared else self.known


def is_made_of(text: str, words: str) -> bool:
    """True if `text` has no word or sign more often than `words` have it."""
    return Counter(_PART.findall(text.casefold())) <= Counter(_PART.findall(words.casefold()))


def own_words(steps: Sequence[Block]) -> str:
    """Return what the owner typed or said in a run, without forwards, quotes and files."""
    inputs = (step.head for step in steps if step.head.role == Role.INPUT)
    return "\n".join(transcript.without_outside(head, "") for head in inputs)
