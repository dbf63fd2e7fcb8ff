"""Ivy's failures and the owner's corrections become anti-patterns, by code alone.

Each kind of record is read on from the last row that was taken up, so that none counts twice.
"""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from sqlalchemy import Select, exists, or_, select

from bot.agent import runs as run_store
from bot.agent.runs import MAIN_AGENT
from bot.memory import entries, learning, lines, owner
from bot.memory.entries import Draft
from bot.memory.journal import ENGINE
from bot.memory.kinds import EntryState, Kind, Trust
from config.core import AnyRow, Tx
from config.refs import parse_ref
from config.tables import AuditRow, audit, inbox, messages, runs
from config.tables.memory import MemoryRow, RatingRow, journal, memories, ratings

_LOOKED_BACK = timedelta(days=7)
_AT_ONCE = 100
_LONGEST_QUOTED = 300
_RATING = "rating"

_HALTS = {
    "step_limit": (
        "A turn ran out of steps before it had an answer.",
        "Call independent tools together, and delegate long work.",
    ),
    "repeated_call": (
        "A turn was ended for repeating a tool call.",
        "Use the first result; after an error, change the call or say so.",
    ),
}
_WRONG_ENTRY = (
    "Kept an entry that the owner had to correct.",
    "Keep their own words, and ask instead of guessing.",
)
_CORRECTION = re.compile(
    r"""(?:(?:no|nope|nein)\W+)?
    (?: (?:that['’]?s|that\ is|that\ was|this\ is)\ (?:wrong|incorrect|not\ (?:right|correct|true))
      | you\ got\ (?:that|it)\ wrong | das\ (?:ist|war)\ falsch | das\ stimmt\ (?:so\ )?nicht )
    \s*[,.:;!–—-]+\s*\S+\s+\S[^?]*""",
    re.IGNORECASE | re.VERBOSE,
)


def has_work(tx: Tx) -> bool:
    return any(tx.first(_unread(tx, name, query)) for name, query, _learn in _RECORDS)


def carry_out(tx: Tx) -> None:
    for name, query, learn in _RECORDS:
        for row in tx.rows(_unread(tx, name, query)):
            learn(tx, row)
            tx.set_mark(f"learned:{name}", str(row.id))


def _unread(tx: Tx, name: str, query: Select[Any]) -> Select[Any]:
    row_id, at = query.selected_columns.id, query.selected_columns.at
    after = row_id > int(tx.mark(f"learned:{name}") or 0)
    return query.where(after, at >= tx.now - _LOOKED_BACK).order_by(row_id).limit(_AT_ONCE)


def _of_turn(tx: Tx, turn: AnyRow) -> None:
    mistake, rule = _HALTS[turn.outcome]
    learning.note_mistake(tx, mistake, rule, f"run:{turn.id}", severity=2)


def _of_correction(tx: Tx, turn: AnyRow) -> None:
    """Learn from a plain correction that neither `remember` nor the handover has taken up."""
    if any(tool == "remember" for tool, _outcome in run_store.receipt(tx, turn.id).tools):
        return
    for said in owner.said_in(tx, [turn.id]):
        source = f"message:{said.message_id}"
        if len(said.text) > _LONGEST_QUOTED or not _CORRECTION.fullmatch(said.text):
            continue
        if not _warnings_from(tx, source, f"journal:{turn.handover_id}"):
            mistake = f"Gave an answer that the owner corrected: “{said.text}”"
            learning.note_mistake(tx, mistake, "Go by that correction.", source)


def _of_rating(tx: Tx, rating: RatingRow) -> None:
    """Learn from a bad rating. A change of mind retracts the warning, or restores it."""
    if earlier := [row for row in _warnings_from(tx, rating.subject) if row.writer == _RATING]:
        for row in earlier:
            if row.trust != Trust.OWNER and row.state in (EntryState.ACTIVE, EntryState.RETRACTED):
                entries.move(
                    tx, row, EntryState.RETRACTED if rating.good else EntryState.ACTIVE, _RATING
                )
    elif not rating.good and (line := tx.find(journal, id=parse_ref(rating.subject).id)):
        draft = Draft(
            f"The owner rated this as not good: {lines.marked(line.text, False, _LONGEST_QUOTED)}",
            Trust.OUTSIDE if line.outside else Trust.INFERRED,
            _RATING,
            Kind.ANTIPATTERN,
            advice="Before doing the like again, ask what should be different.",
        )
        entries.keep(tx, draft, [rating.subject])


def _of_replacement(tx: Tx, event: AuditRow) -> None:
    """Learn from a corrected entry, without its text, which would return in every primer."""
    entry = tx.find(memories, id=parse_ref(event.subject).id, state=EntryState.SUPERSEDED)
    if entry and entry.writer in (MAIN_AGENT, ENGINE, "handover", "upkeep") and not entry.field:
        learning.note_mistake(tx, *_WRONG_ENTRY, f"audit:{event.id}")


def _warnings_from(tx: Tx, *sources: str) -> list[MemoryRow]:
    made = (tx.find(memories, id=each) for each in entries.made_from(tx, sources))
    return [row for row in made if row and row.kind == Kind.ANTIPATTERN]


_TURNS = select(runs.c.id, runs.c.ended_at.label("at"), runs.c.outcome, runs.c.handover_id).where(
    runs.c.agent == MAIN_AGENT
)
_OWN_MESSAGE = messages.c.run_id == runs.c.id
_HINTS = ("wrong", "correct", "not right", "not true", "falsch", "stimmt")
_MAY_CORRECT = exists().where(
    _OWN_MESSAGE, messages.c.inbox_id == inbox.c.id, or_(*map(inbox.c.text.icontains, _HINTS))
)

_RECORDS: tuple[tuple[str, Select[*tuple[Any, ...]], Callable[[Tx, AnyRow], None]], ...] = (
    ("turns", _TURNS.where(runs.c.outcome.in_(_HALTS)), _of_turn),
    ("corrections", _TURNS.where(runs.c.handover_id.is_not(None), _MAY_CORRECT), _of_correction),
    (
        "ratings",
        select(ratings).where(ratings.c.rater == "owner", ratings.c.subject.like("journal:%")),
        _of_rating,
    ),
    ("entries", select(audit).filter_by(actor="owner", event="memory_superseded"), _of_replacement),
)
