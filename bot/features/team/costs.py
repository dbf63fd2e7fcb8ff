"""What a task is likely to cost, has cost, and may still cost."""

from statistics import median

from sqlalchemy import select

from bot.features.team.agents import Profile
from config.core import Tx
from config.i18n import _, dollars, number
from config.tables import runs
from config.tables.team import TaskRow, tasks
from guard import budget
from guard.budget import Spend

_LOOKED_AT = 10
_ENOUGH_TO_GO_BY = 3
_SHARE_WITHOUT_RECORD = 0.5


def estimate(tx: Tx, specialist: Profile) -> float:
    """Return the median cost of its latest finished tasks or, with too few, half its budget."""
    last = tx.first(
        select(tasks).filter_by(agent=specialist.name).order_by(tasks.c.id.desc()).limit(1)
    )
    if last and last.reason == "cap_reached":  # Or a dear job could never be offered for a tap.
        return specialist.budget
    latest = select(tasks).filter_by(agent=specialist.name, state="passed")
    earlier = tx.rows(latest.order_by(tasks.c.id.desc()).limit(_LOOKED_AT))
    if len(earlier) < _ENOUGH_TO_GO_BY:
        return specialist.budget * _SHARE_WITHOUT_RECORD
    return min(specialist.budget, median(spent(tx, task).worth for task in earlier))


def spent(tx: Tx, task: TaskRow, agent: str | None = None) -> Spend:
    own = select(runs.c.id).filter_by(task_id=task.id, **({"agent": agent} if agent else {}))
    return budget.spent_by(tx, own)


def left_for(tx: Tx, task: TaskRow, who: Profile) -> float:
    """Return what an agent may still spend, within its own budget and the task's."""
    own = who.budget - spent(tx, task, who.name).worth
    return float(min(own, task.budget - spent(tx, task).worth))


def in_words(spend: Spend) -> str:
    amounts = [dollars(spend.dollars)] if spend.dollars or not spend.unpriced_tokens else []
    if spend.unpriced_tokens:
        amounts.append(_("{count} tokens").format(count=number(spend.unpriced_tokens)))
    return " + ".join(amounts)
