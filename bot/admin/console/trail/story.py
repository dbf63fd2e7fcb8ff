"""Why did Ivy do that? A row with its causes and effects, in the order in which they happened."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select

from bot.admin.console import words
from bot.admin.console.trail import actors, events, links, things
from bot.admin.console.trail.events import Event
from bot.admin.console.trail.things import Thing
from bot.agent import runs
from bot.agent.tool import parse_call_key
from bot.agent.transcript import Role
from bot.memory import retrievals
from bot.memory.forgetting import lineage
from bot.memory.forgetting.catalogue import refs_to
from config.core import AnyRow, Tx
from config.errors import UserError
from config.i18n import _, channel_name
from config.tables import RunRow, audit, inbox, tool_calls
from guard.approvals import Stage

_MOST_EVENTS = 50
_BY_A_TAP = (Stage.APPROVED, Stage.EDITING, Stage.OPEN, Stage.KEPT, Stage.DISCARDED)


@dataclass(frozen=True)
class Work:
    """What a run was given, and what it did."""

    outcome: str
    tools: Sequence[tuple[str, str]]
    memories: Sequence[Thing]
    material: Sequence[Thing]
    input_gone: bool


@dataclass(frozen=True)
class Chapter:
    thing: Thing
    at: datetime | None
    events: Sequence[Event]
    work: Work | None


@dataclass(frozen=True)
class Story:
    ref: str
    chapters: Sequence[Chapter]
    has_cause: bool
    is_cut_short: bool


def of(tx: Tx, asked: str) -> Story:
    ref = links.chapter_of(tx, asked)
    if not (things.row_of(tx, ref) or tx.find(audit, subject=ref)):
        text = _("I have no record of that. It may have been forgotten, or removed for its age.")
        raise UserError(text)
    causes, effects = links.causes(tx, ref), links.effects(tx, ref)
    refs = dict.fromkeys([*reversed(causes[: links.MOST]), ref, *effects[: links.MOST]])
    chapters = [_chapter(tx, each) for each in refs]
    # What is gone without a trace has no time, and is a cause.
    chapters.sort(key=lambda chapter: chapter.at.timestamp() if chapter.at else 0)
    return Story(ref, chapters, bool(causes), max(len(causes), len(effects)) > links.MOST)


def _chapter(tx: Tx, ref: str) -> Chapter:
    thing, kind = things.describe(tx, ref), things.split(tx, ref)[0]
    run = things.row_of(tx, ref) if kind == "run" else None
    about = actors.EVENTS.where(audit.c.subject.in_([ref, *(_steps(tx, run) if run else ())]))
    rows = tx.rows(about.order_by(audit.c.id.desc()).limit(_MOST_EVENTS))[::-1]
    told = [
        _with_tap(tx, row, thing) if kind == "approval" else events.tell(tx, row) for row in rows
    ]
    at = thing.at or (rows[0].at if rows else None)
    return Chapter(thing, at, told, _work(tx, run) if run else None)


def _steps(tx: Tx, run: AnyRow) -> set[str]:
    """The guard's decisions on a tool call name the call or its result."""
    calls = tx.rows(select(tool_calls.c.key, tool_calls.c.result_id).filter_by(run_id=run.id))
    asking = {f"message:{place[0]}" for call in calls if (place := parse_call_key(call.key))}
    return asking | refs_to("message", (call.result_id for call in calls))


def _with_tap(tx: Tx, row: AnyRow, card: Thing) -> Event:
    event = events.tell(tx, row)
    if row.actor != "owner" or row.event not in _BY_A_TAP or not card.at:
        return event
    taps = select(inbox.c.channel).where(
        inbox.c.received_at.between(card.at, row.at),
        inbox.c.text.startswith(f"card:{things.split(tx, card.ref)[1]}:"),
    )
    if not (channel := tx.value(taps.order_by(inbox.c.received_at.desc()).limit(1))):
        return event
    return replace(event, who=_("Your tap on {channel}").format(channel=channel_name(channel)))


def _work(tx: Tx, run: RunRow) -> Work:
    tools = runs.receipt(tx, run.id).tools
    entries = sorted(retrievals.entry_ids(tx, [run.id]), reverse=True)
    material = (ref for ref in links.material(tx, run.id) if ref != f"task:{run.task_id}")
    return Work(
        words.run_outcome(run.outcome),
        [(tool, words.call_outcome(outcome)) for tool, outcome in tools],
        [things.describe(tx, f"memory:{entry_id}") for entry_id in entries],
        [things.describe(tx, ref) for ref in material if things.split(tx, ref)[0]],
        bool(run.channel) and not lineage.steps(tx, [run.id], Role.INPUT),
    )
