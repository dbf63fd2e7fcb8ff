"""Counting missing abilities and recurring jobs, and offering to build a skill for them."""

import re
from datetime import timedelta

from sqlalchemy import select

from bot.agent.cards import board
from bot.features.skills import building, store
from bot.features.skills.writes import BuildSkill
from bot.features.team import costs, tasks
from bot.features.team.tasks import TaskState
from config.core import Row, Tx
from config.errors import UserError
from config.i18n import _, dollars
from config.tables.skills import gaps
from config.tables.team import tasks as tasks_table
from guard import outbox
from guard.payloads import Kind, Message
from guard.text import verbatim

RECURRING = 3
QUIET_FOR = timedelta(days=30)

_ALIKE = 0.5
_LOOKED_AT = 200
_COMPARED = 600
_FILLER = re.compile(
    r"goal|deliverable|done|when|the|and|for|with|from|that|this|into|are|its|has|ziel|ergebnis"
    r"|fertig|wenn|der|die|das|den|und|für|mit|von|aus|ist|eine?[nmrs]?"
)


def note_job(tx: Tx, task: Row) -> None:
    """Count a task that Ivy delegates, and offer a skill if its kind keeps coming."""
    if task.project:  # Going on with a project is no repetition.
        return
    source = f"task:{task.id}"
    gap = note(tx, task.brief, source, outside=task.outside, agent=task.agent)
    if gap.times < RECURRING or not is_due(tx, gap):
        return
    key = f"gap:{gap.id}:{gap.times}"
    lead = _("This kind of job has come {count} times. A skill could make it cheaper.")
    lead = lead.format(count=gap.times)
    try:
        write = offer(tx, gap, key, task.brief, task.channel, outside=task.outside)
    except UserError as error:
        message = Message(text=f"{lead} {error}")
        outbox.post(tx, f"gap:{gap.id}", Kind.REPLY, message, channel=task.channel)
    else:
        card = board.propose(tx, key, write, source=source, outside=task.outside, reason=lead)
        board.show(tx, key, card, task.channel)


def note(tx: Tx, text: str, source: str, *, outside: bool, agent: str | None = None) -> Row:
    """Count a text with the most similar earlier one, or else as a new kind."""
    latest = select(gaps).filter_by(agent=agent).order_by(gaps.c.at.desc()).limit(_LOOKED_AT)
    stems = _stems(text)
    alike = ((_likeness(stems, _stems(row.text)), row) for row in tx.rows(latest))
    likeness, gap = max(alike, key=lambda pair: pair[0], default=(0, None))
    if gap and likeness >= _ALIKE:
        tx.update(gaps, gap.id, at=tx.now, times=gap.times + 1)
        return tx.get(gaps, gap.id)
    values = {"agent": agent, "text": text[:_COMPARED], "outside": outside}
    gap_id = tx.insert(gaps, at=tx.now, times=1, **values)
    tx.derive(f"gap:{gap_id}", source)
    return tx.get(gaps, gap_id)


def is_due(tx: Tx, gap: Row) -> bool:
    """True if a build may be offered: no skill covers it, and none was offered lately."""
    if gap.skill and store.named(tx, gap.skill):
        return False
    build = gap.task_id and tx.find(tasks_table, id=gap.task_id)
    broke_down = build and build.state in (TaskState.FAILED, TaskState.UNREVIEWED)
    return bool(broke_down or not gap.offered_at or tx.now - gap.offered_at >= QUIET_FOR)


def offer(
    tx: Tx, gap: Row, key: str, wanted: str, channel: str | None, *, outside: bool
) -> BuildSkill:
    """Return the proposal to build it. Raises UserError if nobody could."""
    builder = building.builder(tx)
    budget = costs.most(builder, tasks.reviewer_of(tx))
    brief = building.brief(wanted, recurring=gap.agent is not None)
    title = _("🧩 Have {agent} build a skill for this? About {estimate}, at most {budget}.").format(
        agent=builder.title, estimate=dollars(costs.estimate(tx, builder)), budget=dollars(budget)
    )
    tx.update(gaps, gap.id, offered_at=tx.now, task_id=None)
    return BuildSkill(
        title=title,
        details=verbatim(brief),
        verb=_("Build"),
        key=key,
        gap_id=gap.id,
        brief=brief,
        budget=budget,
        outside=outside,
        channel=channel,
    )


def _stems(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]{3,}", text[:_COMPARED].lower())
    return {word.removesuffix("s")[:6] for word in words if not _FILLER.fullmatch(word)}


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
