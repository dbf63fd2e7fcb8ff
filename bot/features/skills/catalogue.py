"""What a model is told of the skills before it loads one."""

import re
from collections.abc import Sequence
from functools import lru_cache

from bot.agent.fence import without_reserved_tags
from bot.readers.planted import gives_orders
from config.core import AnyRow

_ROOM = 140
"""In tokens, reckoned on the high side, since no tokenizer is at hand."""
_TOKEN = re.compile(rb" ?[A-Za-z][a-z]{0,3}|.", re.DOTALL)
_MOST_FOUND = 8


@lru_cache(4)
def note(skills: tuple[AnyRow, ...]) -> str:
    """Return the names with as much description as fits, or else as many names as fit."""
    # This note is no outside text, so a description that sounds like an order stays out of it.
    withheld = {each for each in skills[:_ROOM] if gives_orders(each.description)}
    for length in (200, 100, 60, 30):
        lines = (each.name if each in withheld else _line(each, length) for each in skills[:_ROOM])
        text = "- Skills: " + "; ".join(lines)
        if _fits(text):
            return text
    names = [each.name for each in skills]
    if _fits(text := f"- Skills: {', '.join(names)}"):
        return text
    texts = (
        f"- {len(names)} skills; search them before saying you cannot. Newest: {', '.join(some)}"
        for some in (names[:count] for count in range(min(len(names), _ROOM // 2), -1, -1))
    )
    return next(filter(_fits, texts))


def search(skills: Sequence[AnyRow], words: str) -> str:
    stems = {word[:5] for word in re.findall(r"[^\W_]{2,}", words[:200].lower())}
    texts = {each: f"{each.name} {each.description}".lower() for each in skills}
    scores = dict.fromkeys(skills, 0.0)
    for stem in stems:
        having = [each for each in skills if stem in texts[each]]
        for each in having:  # A word that few skills have says more.
            scores[each] += (2 if stem in each.name else 1) / len(having)
    best = sorted(filter(scores.__getitem__, skills), key=scores.__getitem__, reverse=True)
    if not best:
        return f"No match. All skills: {', '.join(each.name for each in skills[:200]) or 'none'}"
    return "\n".join(["Load one by its name:", *(_line(each, 300) for each in best[:_MOST_FOUND])])


def _line(skill: AnyRow, length: int) -> str:
    text = without_reserved_tags(skill.description)
    return f"{skill.name} ({text if len(text) <= length else text[:length].rsplit(' ', 1)[0]})"


def _fits(text: str) -> bool:
    return len(_TOKEN.findall(text.encode())) <= _ROOM
