"""Whether two texts say the same. Entries store these keys, so a change needs a migration."""

import re
from collections.abc import Sequence

from config.text import storable
from guard.payloads import fingerprint

_POSSESSOR = re.compile(r"\b(\w+)['’]s\b")
# Words by which "I live in York" and "The owner lives in York" differ.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "i my me m s am is are have has the a an owner user that please remember "
        "ich mein meine bin ist habe hat der die das ein eine besitzer nutzer dass bitte",
    )
)


def words(text: str) -> list[str]:
    """Return what is left of a text for comparing it with another."""
    found = re.findall(r"\w+|[+#%$€<>]|-(?=\d)", text.casefold())
    return [word[:-1] if word[3:].endswith("s") else word for word in found if word not in _FILLER]


def gist(text: str) -> str:
    return fingerprint(words(text) or text)[:24]


def quote_hash(quote: str) -> str:
    return fingerprint(words(quote))[:24]


def topic(given: str, text: str, about: Sequence[str]) -> str:
    """Return the topic with whom it concerns, so that Tom's birthday does not replace Anna's."""
    if not (subject := words(storable(given))):
        return ""
    opening = (said := words(text))[: max(1, len(said) // 2)]
    named = words(" ".join([*about, *_POSSESSOR.findall(text)]))
    return " ".join(dict.fromkeys([*(word for word in opening if word in named), *subject]))[:80]
