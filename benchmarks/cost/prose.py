"""Tokens, and text of a given length where the day names only that."""

import random
from functools import cache

from bot.agent.models import gateway

_SUBJECTS = (
    *("The client", "The engineer", "The roofer", "The city", "Our studio", "The supplier"),
    *("The latest plan", "The offer", "The jury", "The school", "The site manager", "The report"),
)
_VERBS = (
    *("asks about", "has confirmed", "still doubts", "recommends", "leaves out", "depends on"),
    *("puts a price on", "has changed", "says little about", "insists on"),
)
_OBJECTS = (
    *("the timber frame", "the date of delivery", "the cost of the kitchen", "the north wall"),
    *("a second opinion", "the missing documents", "the height of the ceiling", "the garden"),
    *("the reserve in the budget", "the reading room", "the scaffolding", "the larger windows"),
)
_ENDINGS = (
    *("for now", "before the end of November", "as agreed last week", "because of the weather"),
    *("although it takes longer", "in the second version", "without giving a reason"),
)


@cache
def _vocabulary():
    assert gateway.is_warm(), "only the gateway loads litellm without its going online"
    import litellm  # It ships cl100k.

    return litellm.encoding


def count(text):
    return len(_vocabulary().encode(text))


def prose(tokens, seed):
    """The same for the same seed, and never the same for two, which would flatter a cache."""
    chance, text = random.Random(seed), ""
    while count(text) <= tokens:
        text += " ".join(map(chance.choice, (_SUBJECTS, _VERBS, _OBJECTS, _ENDINGS))) + ". "
    return _vocabulary().decode(_vocabulary().encode(text)[:tokens])
