"""Cutting a list of mails or events to size, so that a flood cannot hide the rest."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from config.i18n import _
from guard.text import literal

T = TypeVar("T")

_MOST_NAMED = 5


def in_turns(items: Sequence[T], sender: Callable[[T], str]) -> list[T]:
    """Order so that each sender's first item comes before anyone's second.

    Among those, each domain's first comes first, since addresses cost a flooder nothing.
    """
    by_sender: Counter[str] = Counter()
    by_domain: Counter[str] = Counter()

    def turn(item: T) -> tuple[int, int]:
        address = sender(item).lower()
        domain = address.rpartition("@")[2]
        by_sender[address] += 1
        by_domain[domain] += by_sender[address] == 1
        return by_sender[address], by_domain[domain]

    return sorted(items, key=turn)


def left_out(senders: Sequence[str]) -> str:
    """Count what found no room and say from whom, given each item's sender. Markdown, or ""."""
    if not senders:
        return ""
    counts = Counter(filter(None, senders))
    names = [f"{literal(name[:80])} ({count})" for name, count in counts.items()][:_MOST_NAMED]
    if not names:
        return _("…and {count} more.").format(count=len(senders))
    if others := len(senders) - sum(list(counts.values())[:_MOST_NAMED]):
        names.append(_("others ({count})").format(count=others))
    text = _("…and {count} more, from {senders}. Ask me for them.")
    return text.format(count=len(senders), senders=", ".join(names))
