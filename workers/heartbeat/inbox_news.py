"""How the inbox pass tells the owner what it found, or that it cannot look."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from config.core import Row, Tx
from config.i18n import _
from guard import outbox
from guard.payloads import Kind, Message

_MOST_LINES = 8


class Urgency(IntEnum):
    NONE = 0
    BY_DAY = 1
    ANY_TIME = 2

    @classmethod
    def by(cls, fitting: Sequence[Row]) -> "Urgency":
        levels = (cls.ANY_TIME if rule.at_night else cls.BY_DAY for rule in fitting)
        return max(levels, default=cls.NONE)


@dataclass(frozen=True)
class News:
    line: str
    urgency: Urgency


def tell(tx: Tx, key: str, news: Sequence[News]) -> None:
    """One message for each degree of urgency, however much there is."""
    groups = defaultdict(list)
    for each in dict.fromkeys(news):  # A calendar may be connected twice.
        groups[each.urgency].append(f"- {each.line}")
    for urgency, lines in groups.items():
        blocks = [_("🔔 **Urgent**") if urgency else _("**Worth knowing**"), *lines[:_MOST_LINES]]
        if more := len(lines[_MOST_LINES:]):
            blocks.append("\n" + _("…and {count} more.").format(count=more))
        message = Message(
            text="\n".join(blocks),
            urgent=urgency is Urgency.ANY_TIME,
            soon=urgency is Urgency.BY_DAY,
            outside=True,
        )
        outbox.post(tx, f"{key}:{urgency.name.lower()}", Kind.UNPROMPTED, message)


def note_health(tx: Tx, key: str, source: str, trouble: str) -> None:
    """One notice for a whole outage, at its second look: a single miss is usually a hiccup."""
    mark = f"inbox_failing:{source}"
    before = tx.mark(mark)
    if trouble and before == "once":
        text = _("⚠️ I cannot look for news at the moment, and will keep trying quietly. {why}")
        outbox.post(tx, f"{key}:{source}", Kind.RESULT, Message(text=text.format(why=trouble)))
    tx.set_mark(mark, ("told" if before else "once") if trouble else None)
