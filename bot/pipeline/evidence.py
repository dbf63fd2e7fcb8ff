"""Holds a claim against what is stored: the receipts, the cards, and what is set up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from bot.agenda import reminders, todos
from bot.agenda.time_words import DAYPARTS, DAYS_AHEAD, HOURS, MONTHS, UNITS, WEEKDAYS
from bot.agent.tool import CallOutcome
from bot.cards import board
from bot.heartbeat import followups, urgency, watch
from bot.memory import supplies
from bot.pipeline import claims
from bot.pipeline.claims import Claim, Kind
from bot.routines import register
from bot.team import tasks
from config.core import Row, Tx
from config.tables import approvals, changes, outbox, tool_calls
from config.tables.memory import memories
from guard.approvals import UNDECIDED, Stage
from guard.payloads import RunTool

_LOOKED_BACK = timedelta(days=30)
_MOST_ROWS = 50

_REPORTING = ("follow_up", "set_urgency_rule", "add_watch", "save_routine", "add_to_night")
# The tools and the cards' actions that bring each kind about.
_MADE_BY: dict[Kind, tuple[str, ...]] = {
    Kind.REMINDER: ("set_reminder", "change_reminder", "cancel_reminder", *_REPORTING),
    Kind.FOLLOW_UP: ("set_reminder", "change_reminder", "delegate", *_REPORTING),
    Kind.CALENDAR: (
        *("create_event", "change_event", "cancel_event"),
        *("send_invitation", "change_shared_event", "call_mcp_tool"),
    ),
    Kind.MAIL: ("send_mail", "send_invitation", "call_mcp_tool"),
    Kind.DRAFT: ("send_mail",),
    Kind.MEMORY: ("remember", "forget", "save_profile"),
    Kind.TODO: ("add_todo", "close_todo", "set_priorities", "call_mcp_tool"),
    Kind.BOOKING: ("create_event", "call_mcp_tool"),
}
_ADDING = ("set_reminder", "create_event", "add_todo")
_PROMISES = (Kind.REMINDER, Kind.FOLLOW_UP)

_CLOCK = re.compile(
    r"(?:\b(?:at|um|gegen) (?P<half>halb )?|\b(?=\d{1,2}(?::\d\d| ?[ap]\.?m\b| uhr)))"
    rf"(?P<hour>\d{{1,2}}|{'|'.join(HOURS)})(?:[:.](?P<minute>\d\d))?"
    r"(?: ?(?P<meridiem>[ap])\.?m)?\b"
)
_ALREADY = re.compile(r"\b(?:already|still|earlier|your reminder|schon|bereits|noch|vorhin)\b")
_REQUEST = re.compile(r"\b(?:(?:can|could|would) you|please|kannst|könntest|würdest|bitte)\b")
_FILLER = re.compile(
    r"the|and|for|about|that|this|your?|with|then|now|all|yes|will|have|has|been|was|are|did|just"
    r"|also|again|later|next|every|before|already|still|earlier|remind|get|back|let|know|when|out"
    r"|add|note|send|e?mail|message|reply|list|memory|call|buy|pay|de[mnrs]|die|das|dass|[dm]?ein\w{0,2}"
    r"|ich|[dm]ich|dir|daran|für|und|uhr|ist|habe?|hast|wurde|werde|schon|bereits|noch|jeden|ans"
    r"|erinner\w*|anrufen|kaufen|raus|vorhin|dos"
)
_TIME_WORDS = {*DAYPARTS, *DAYS_AHEAD, *HOURS, *MONTHS, *UNITS, *WEEKDAYS}


@dataclass(frozen=True)
class Record:
    """A change, a card, or something that is set up."""

    text: str
    done: bool = True
    fresh: bool = False
    """The runs in question made it."""
    due: datetime | None = None
    by: str = ""
    """The tool, or the card's action."""
    waits: bool = False
    """It is a card that the owner has yet to tap."""


class Evidence:
    """What some runs did, and what was stored before them."""

    def __init__(self, tx: Tx, run_ids: Sequence[int], asked: str = "") -> None:
        self._tx, self._run_ids = tx, run_ids
        calls = tx.rows(select(tool_calls).where(tool_calls.c.run_id.in_(run_ids)))
        self._keys = {call.key for call in calls}
        self.has_read = any(call.outcome == CallOutcome.READ for call in calls)
        is_enquiry = "?" in asked and not _REQUEST.search(asked.lower())
        self._enquiry = asked if is_enquiry else ""
        dated = sorted([*self._changes(), *self._cards()], key=lambda each: each[0], reverse=True)
        self._history = [record for _at, record in dated]

    def backs(self, claim: Claim) -> bool:
        """True if the runs did this, or if it remarks on something that was done before."""
        did_any = any(record.fresh and record.done for record in self._history)
        if claim.vague and did_any and not self.has_card_for(claim.kind):
            return True
        records = list(self._records(claim))
        if any(each.fresh and each.done and _on_time(claim, each) for each in records):
            return True
        meant = (each for each in records if _on_time(claim, each) and self._means(claim, each))
        # Only the latest counts: last week's mail to Ines does not back today's.
        latest = next(meant, None)
        return bool(latest and (latest.done or claim.kind is Kind.DRAFT))

    def did_some(self, kind: Kind) -> bool:
        return any(record.fresh and record.done for record in self._made(kind))

    def has_card_for(self, kind: Kind) -> bool:
        """True if the runs made a card, or an earlier one of this kind still waits."""
        waiting = (record for record in self._history if record.waits)
        return any(record.fresh or record.by in _MADE_BY[kind] for record in waiting)

    def _made(self, kind: Kind) -> list[Record]:
        return [record for record in self._history if record.by in _MADE_BY[kind]]

    def _records(self, claim: Claim) -> Iterator[Record]:
        made = self._made(claim.kind)
        if claim.alters:
            yield from (record for record in made if record.by not in _ADDING)
        elif claim.kind in _PROMISES:
            # Only what is still set up keeps a promise, and a reminder does so at its own time.
            yield from (each for each in made if each.fresh and "reminder" not in each.by)
            yield from self._set_up(claim.kind)
        else:
            yield from made
            yield from self._kept(claim.kind)

    def _means(self, claim: Claim, record: Record) -> bool:
        words = claim.words.lower()
        if record.fresh or _topic(f"{claim.sentence} {self._enquiry}") & _topic(record.text):
            return True
        if record.by == "delegate":  # Its closing message comes, but at no set time.
            return not (_CLOCK.search(words) or {"tomorrow", "morgen", *_days(words)} & _all(words))
        if _topic(words):
            return False
        at_its_time = record.due and _CLOCK.search(words)
        asked_after = self._enquiry and not _topic(self._enquiry)
        return bool(at_its_time or asked_after or _ALREADY.search(words))

    def _changes(self) -> Iterator[tuple[datetime, Record]]:
        """A call also counts as a change on a receipt if it made a card, or waits for a server."""
        rows = self._tx.rows(
            select(tool_calls, changes.c.state, changes.c.text, outbox.c.payload)
            .outerjoin_from(tool_calls, changes, changes.c.key == tool_calls.c.key)
            .outerjoin(outbox, outbox.c.key == tool_calls.c.key)
            .outerjoin(approvals, approvals.c.key == tool_calls.c.key)
            .where(tool_calls.c.outcome == CallOutcome.CHANGED, approvals.c.id.is_(None))
            .where(tool_calls.c.at >= self._tx.now - _LOOKED_BACK)
            .order_by(tool_calls.c.id.desc())
            .limit(_MOST_ROWS)
        )
        for row in rows:
            # An event without a row in `changes` was only handed over as a file.
            announced = bool(row.payload) and row.tool != "create_event"
            done = row.state == "done" if row.state else announced
            text = row.text or (row.payload or {}).get("text", "")
            yield row.at, Record(text, done, row.key in self._keys, by=row.tool)

    def _cards(self) -> Iterator[tuple[datetime, Record]]:
        latest = select(approvals).where(approvals.c.state != Stage.REPLACED)
        latest = latest.where(approvals.c.created_at >= self._tx.now - _LOOKED_BACK)
        for card in self._tx.rows(latest.order_by(approvals.c.id.desc()).limit(_MOST_ROWS)):
            done, waits = card.state in (Stage.APPROVED, Stage.DONE), card.state in UNDECIDED
            by = card.payload["tool"] if waits and card.action == RunTool.action else card.action
            fresh = card.key in self._keys
            yield card.created_at, Record(board.title(card), done, fresh, by=by, waits=waits)

    def _set_up(self, kind: Kind) -> Iterator[Record]:
        tx = self._tx
        told = [_all(each.text) for each in self._made(Kind.REMINDER) if each.fresh and each.done]
        for row in reminders.upcoming(tx):
            due = None if row.cron else tx.local(row.due_at)
            yield Record(row.text, due=due, fresh=any(_all(row.text) <= each for each in told))
        yield from (Record(f"{row.who} {row.subject}") for row in followups.waiting(tx))
        yield from (Record(row.file) for row in register.present(tx))
        yield from (Record(row.target) for row in watch.followed(tx))
        yield from (Record(urgency.describe(row)) for row in urgency.in_force(tx))
        if kind is Kind.FOLLOW_UP:
            yield from (Record(tasks.headline(row), by="delegate") for row in tasks.open_ones(tx))

    def _kept(self, kind: Kind) -> Iterator[Record]:
        """Commands and handovers store these too, and leave no tool call."""
        rows: Sequence[Row] = ()
        if kind is Kind.TODO:
            rows = todos.open_ones(self._tx)
        elif kind is Kind.MEMORY:
            given = supplies.entry_ids(self._tx, self._run_ids)
            rows = self._tx.rows(select(memories).where(memories.c.id.in_(given)))
        return (Record(row.text) for row in rows)


def _on_time(claim: Claim, record: Record) -> bool:
    """False if the claim names another weekday or time of day than the record's."""
    if not (due := record.due):
        return True
    words = claim.words.lower()
    clocks, days = [_agrees(each, due) for each in _CLOCK.finditer(words)], _days(words)
    return (not clocks or any(clocks)) and (not days or due.weekday() in days.values())


def _agrees(clock: re.Match[str], due: datetime) -> bool:
    hour = int(clock["hour"]) if clock["hour"].isdecimal() else HOURS[clock["hour"]]
    minutes = hour * 60 + int(clock["minute"] or 0) - 30 * bool(clock["half"])
    if clock["meridiem"]:
        minutes = minutes % 720 + 720 * (clock["meridiem"] == "p")
    period = 1440 if clock["meridiem"] or hour > 12 else 720
    return (due.hour * 60 + due.minute - minutes) % period == 0


def _days(words: str) -> dict[str, int]:
    return {word: WEEKDAYS[word] for word in _all(words) if len(word) > 5 and word in WEEKDAYS}


def _all(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.lower()))


def _topic(text: str) -> set[str]:
    """Return the telling words, cut short so that "Zahnarzt" meets "Zahnarzttermin"."""
    return {
        word.removesuffix("s")[:6]
        for word in _all(text) - _TIME_WORDS
        if not (_FILLER.fullmatch(word) or claims.is_claiming_word(word))
    }
