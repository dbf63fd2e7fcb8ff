"""A drafted specialist as a file, and the card that hires it after its trial."""

import yaml
from sqlalchemy import select

from bot.agent.cards import board
from bot.features.oversight.writes import HireAgent
from bot.features.team import costs, tasks
from bot.features.team.agents import Profile
from bot.features.team.tasks import TaskState
from config.core import Row, Tx
from config.i18n import _
from config.tables.team import reviews
from config.tables.team import tasks as tasks_table
from guard import budget
from guard.payloads import Kind, Message
from guard.text import literal, verbatim

NAME = "staffing"
TRIAL = "trial"
PROBE = "probe"
"""The reviewer's name on the result of probing the tools."""


def as_file(profile: Profile) -> str:
    fields = profile.model_dump(mode="json", include={"role", "tools", "tier", "steps", "budget"})
    head = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, default_flow_style=None)
    return f"---\n{head}---\n{profile.text}\n"


def left_today(tx: Tx, cap: float) -> float:
    """Return what is left of the cap for drafts and trials. Open trials count in full."""
    midnight, _tomorrow = budget.bounds(tx, "daily")
    today = select(tasks_table).filter_by(purpose=TRIAL).where(tasks_table.c.created_at >= midnight)
    trials = sum(
        costs.spent(tx, row).worth if row.ended_at else row.budget for row in tx.rows(today)
    )
    return float(cap - budget.spent_today(tx, NAME).worth - trials)


def finished(tx: Tx, task: Row, message: Message) -> None:
    """Post the trial's result and, unless it was stopped, the card that hires the agent."""
    tasks.post_closing(tx, task, message)
    if task.state == TaskState.STOPPED:
        return
    profile = Profile(**task.specialist)
    probe = tx.find(reviews, task_id=task.id, reviewer=PROBE)
    trial = (
        _("It passed its trial.")
        if task.state == TaskState.PASSED
        else _("⚠️ It did not pass its trial.")
    )
    write = HireAgent(
        title=_("🧑‍💼 Hire {name}?").format(name=profile.title),
        details="\n\n".join(
            [trial, literal(probe.findings) if probe else "", verbatim(as_file(profile))]
        ),
        verb=_("Hire"),
        name=profile.name,
        text=as_file(profile),
    )
    key = f"hire:{task.id}"
    card = board.propose(tx, key, write, source=f"task:{task.id}", outside=task.outside)
    board.show(tx, key, card, task.channel, kind=Kind.RESULT)
