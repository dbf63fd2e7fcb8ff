"""How the inbox pass tells the owner what it found, or that it cannot look."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from bot.agent import shortlist
from config.core import Row, Tx
from config.i18n import _
from guard import outbox, rules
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
    sender: str = ""


def tell(tx: Tx, key: str, news: Sequence[News]) -> None:
    """Post one message for what is urgent and one for the rest, however much there is.

    In quiet hours, what may wake the owner goes by itself.
    """
    groups = defaultdict(list)
    for each in dict.fromkeys(news):  # A calendar may be connected twice.
        groups[each.urgency].append(each)
    if Urgency.ANY_TIME in groups and not rules.quiet_until(tx):
        groups[Urgency.ANY_TIME] += groups.pop(Urgency.BY_DAY, [])
    for urgency, group in groups.items():
        in_turns = shortlist.in_turns(group, lambda each: each.sender)
        shown = sorted(in_turns[:_MOST_LINES], key=group.index)
        blocks = [_("🔔 **Urgent**") if urgency else _("**Worth knowing**")]
        blocks += [f"- {each.line}" for each in shown]
        if more := shortlist.left_out([each.sender for each in in_turns[_MOST_LINES:]]):
            blocks.append(f"\n{more}")
        message = Message(
            text="\n".join(blocks),
            urgent=urgency is Urgency.ANY_TIME,
            soon=urgency is Urgency.BY_DAY,
            outside=True,
        )
        outbox.post(tx, f"{key}:{urgency.name.lower()}", Kind.UNPROMPTED, message)


def note_health(tx: Tx, key: str, troubles: Mapping[str, str]) -> None:
    """Post one notice for a whole outage, at its second look: a single miss is usually a hiccup.

    `troubles` has for each source why it failed, or "".
    """
    causes = []
    for source, trouble in troubles.items():
        mark = f"inbox_failing:{source}"
        before = tx.mark(mark)
        if trouble and before == "once":
            causes.append(trouble)
        tx.set_mark(mark, ("told" if before else "once") if trouble else None)
    if causes:
        text = _("⚠️ I cannot look for news at the moment, and will keep trying quietly. {why}")
        notice = Message(text=text.format(why="\n\n".join(causes)))
        outbox.post(tx, f"{key}:failing", Kind.RESULT, notice)
