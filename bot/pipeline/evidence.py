"""Holds a claim against what is stored: the receipts, the cards, and what is set up."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from bot.agent.cards import board
from bot.agent.tool import CallOutcome
from bot.features.alerts import followups, urgency
from bot.features.reminders import reminders
from bot.features.routines import register
from bot.features.team import tasks
from bot.features.watching import watches
from bot.memory.search import periods, words
from bot.pipeline.claims import Claim, Kind
from bot.scheduler.times import words as time_words
from config.core import Tx
from config.tables import approvals, changes, tool_calls
from guard.approvals import UNDECIDED, Stage

_MOST_ROWS = 50
_REPORTING = "follow_up set_urgency_rule add_watch save_routine add_to_night"
# The tools and the cards' actions that bring each kind about.
_MADE_BY = {
    Kind.REMINDER: f"set_reminder change_reminder cancel_reminder {_REPORTING}",
    Kind.FOLLOW_UP: f"set_reminder change_reminder delegate {_REPORTING}",
    Kind.CALENDAR: "create_event change_event cancel_event change_shared_event send_invitation",
    Kind.TODO: "add_todo close_todo set_priorities write_file give_file",
    Kind.MEMORY: "remember forget save_profile",
    Kind.MAIL: "send_mail send_invitation give_file",
    Kind.BOOKING: "create_event",
}
_HOURS = time_words.spellings(map(str, range(1, 13)))
_WEEKDAYS = time_words.spellings(time_words.WEEKDAYS)
_CLOCK = re.compile(
    rf"\b(?:at|um) (?P<half>halb )?(?P<hour>\d\d?|{'|'.join(_HOURS)})(?:[:.](?P<minute>\d\d))?"
    r"(?: ?(?P<meridiem>[ap])\.?m)?\b"
)
_NO_TOPIC = {*_HOURS, *time_words.spellings([*time_words.DAYPARTS, *time_words.DAYS_AHEAD])}
_NO_TOPIC.update(
    words.split("add call this tonight früh done note send worry yes daran erinnern uhr")
)


class Record(NamedTuple):
    """A change, a card, or something that is set up."""

    text: str
    done: bool = True
    fresh: bool = False
    """The runs in question made it."""
    by: str = ""
    """The tool, or the card's action."""
    due: datetime | None = None


class Evidence:
    """What some runs did, and what was stored before them."""

    def __init__(self, tx: Tx, run_ids: Sequence[int]) -> None:
        self._tx = tx
        calls = select(tool_calls.c.key).where(tool_calls.c.run_id.in_(run_ids))
        self._keys = {call.key for call in tx.rows(calls)}
        self._history = [*self._cards(), *self._changes()]

    def backs(self, claim: Claim, question: str = "") -> bool:
        """True if the runs did this, or if it remarks on something that was done before."""
        about, records = claim.about.lower(), self._made(claim.kind)
        if claim.kind in (Kind.REMINDER, Kind.FOLLOW_UP) and not claim.alters:
            # Only what is still set up keeps a promise, and a reminder does so at its own time.
            records = [each for each in records if each.fresh and "reminder" not in each.by]
            records += self._set_up(claim.kind, about)
        if any(each.fresh and each.done for each in records):
            return True
        if topic := _topic(f"{about} {question}"):
            records = [each for each in records if topic & _topic(each.text)]
        elif not question:
            records = [each for each in records if each.due and _CLOCK.search(about)]
        # Only the latest counts: last week's mail to Ines does not back today's.
        return bool(records and records[0].done and (question or not claim.alters))

    def did_some(self, kind: Kind) -> bool:
        return any(record.fresh and record.done for record in self._made(kind))

    def has_card_for(self, kind: Kind) -> bool:
        """True if the runs made a card, or an earlier one of this kind still waits."""
        waiting = self._tx.rows(select(approvals).where(approvals.c.state.in_(UNDECIDED)))
        return any(
            card.key in self._keys
            or card.payload.get("tool", card.action) in _MADE_BY[kind].split()
            for card in waiting
        )

    def _made(self, kind: Kind) -> list[Record]:
        makers = (*_MADE_BY[kind].split(), "call_mcp_tool")
        return [record for record in self._history if record.by in makers]

    def _cards(self) -> Iterator[Record]:
        latest = select(approvals).where(approvals.c.state != Stage.REPLACED)
        for card in self._tx.rows(latest.order_by(approvals.c.id.desc()).limit(_MOST_ROWS)):
            done = card.state in (Stage.APPROVED, Stage.DONE)
            yield Record(board.title(card), done, card.key in self._keys, card.action)

    def _changes(self) -> Iterator[Record]:
        """A call also counts as a change on a receipt if it only made a card."""
        rows = self._tx.rows(
            select(tool_calls, changes.c.state, changes.c.text)
            .outerjoin_from(tool_calls, changes, changes.c.key == tool_calls.c.key)
            .where(tool_calls.c.outcome == CallOutcome.CHANGED)
            .where(tool_calls.c.key.not_in(select(approvals.c.key)))
            .order_by(tool_calls.c.id.desc())
            .limit(_MOST_ROWS)
        )
        for row in rows:
            # An event without a row in `changes` was only handed over as a file.
            done = row.state == "done" if row.state else row.tool != "create_event"
            yield Record(row.text or "", done, row.key in self._keys, row.tool)

    def _set_up(self, kind: Kind, about: str) -> Iterator[Record]:
        tx, fresh = self._tx, self.did_some(Kind.REMINDER)
        for row in reminders.upcoming(tx):
            if row.rule or _is_on_time(about, tx.local(row.due_at)):
                yield Record(row.text, fresh=fresh, due=row.due_at)
        yield from (Record(f"{row.who} {row.subject}") for row in followups.waiting(tx))
        yield from (Record(row.file) for row in register.present(tx))
        yield from (Record(row.target) for row in watches.followed(tx))
        yield from (Record(urgency.describe(row)) for row in urgency.in_force(tx))
        if kind is Kind.FOLLOW_UP and tasks.open_ones(tx) and not _CLOCK.search(about):
            yield Record("", fresh=True)  # A task's closing message comes, but at no set time.


def _is_on_time(about: str, due: datetime) -> bool:
    """False if the words name another weekday or time of day."""
    days = {_WEEKDAYS[word] for word in words.split(about) if word in _WEEKDAYS}
    clocks = [_agrees(clock, due) for clock in _CLOCK.finditer(about)]
    return (not days or time_words.WEEKDAYS[due.weekday()] in days) and (not clocks or any(clocks))


def _agrees(clock: re.Match[str], due: datetime) -> bool:
    hour = int(_HOURS.get(clock["hour"], clock["hour"]))
    minutes = hour * 60 + int(clock["minute"] or 0) - 30 * bool(clock["half"])
    same_half = not clock["meridiem"] or (clock["meridiem"] == "p") == (due.hour >= 12)
    return same_half and (due.hour * 60 + due.minute - minutes) % 720 == 0


def _topic(text: str) -> set[str]:
    """Return the telling words, cut short so that "Zahnarzt" meets "Zahnarzttermin"."""
    telling = (word for word in words.asked(text) if word.isalpha() and len(word) > 2)
    return {
        word[:6] for word in telling if word not in _NO_TOPIC and not periods.is_time_word(word)
    }
