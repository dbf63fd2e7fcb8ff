"""The list that the night shift works through."""

from collections.abc import Sequence
from enum import StrEnum

from sqlalchemy import select

from bot.agent.runs import agent_title
from bot.features.routines import unattended
from bot.features.team import agents, tasks
from bot.features.team.agents import Profile
from bot.features.team.tasks import LONGEST_BRIEF
from config.core import Tx
from config.errors import UserError
from config.i18n import _, number
from config.tables.night import NightItemRow, night_items
from config.tables.team import TaskRow
from config.tables.team import tasks as tasks_table
from config.text import storable
from guard.text import literal

MOST_ITEMS = 20

_ALL = select(night_items).order_by(night_items.c.id)


class ItemState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    BLOCKED = "blocked"
    ENDED = "ended"


def everything(tx: Tx) -> Sequence[NightItemRow]:
    return tx.rows(_ALL)


def at(stage: ItemState, listed: Sequence[NightItemRow]) -> list[NightItemRow]:
    return [item for item in listed if item.state == stage]


def check(tx: Tx, specialist: Profile, brief: str) -> None:
    if specialist.name == agents.REVIEWER:
        raise UserError(_("The reviewer takes no tasks; every task is reviewed anyway."))
    if not 0 < len(brief.strip()) <= LONGEST_BRIEF:
        text = _("An item needs a text of 1 to {count} characters.")
        raise UserError(text.format(count=number(LONGEST_BRIEF)))
    if sum(item.state != ItemState.ENDED for item in everything(tx)) >= MOST_ITEMS:
        text = _("The night's list is full at {count} items. `/tonight drop NUMBER` makes room.")
        raise UserError(text.format(count=MOST_ITEMS))


def add(tx: Tx, specialist: Profile, brief: str, *, source: str, outside: bool) -> NightItemRow:
    check(tx, specialist, brief)
    item_id = tx.insert(
        night_items,
        agent=specialist.name,
        brief=storable(brief.strip()),
        outside=outside,
        state=ItemState.WAITING,
        listed_at=tx.now,
    )
    tx.derive(f"night_item:{item_id}", source)
    return tx.get(night_items, item_id)


def by_id(tx: Tx, item_id: int) -> NightItemRow:
    if not (item := tx.find(night_items, id=item_id)):
        raise UserError(_("There is no item {id}. /tonight lists them.").format(id=item_id))
    return item


def change(tx: Tx, item: NightItemRow, **values: object) -> None:
    tx.update(night_items, item.id, **values)


def remove(tx: Tx, item: NightItemRow) -> None:
    tx.change(night_items.delete().where(night_items.c.id == item.id))


def task_of(tx: Tx, item: NightItemRow) -> TaskRow | None:
    return tx.find(tasks_table, id=item.task_id) if item.task_id else None


def open_task_of(tx: Tx, item: NightItemRow) -> TaskRow | None:
    task = task_of(tx, item)
    return task if task and not task.ended_at else None


def title(item: NightItemRow) -> str:
    text = _("Item {id}, {agent}").format(id=item.id, agent=agent_title(item.agent))
    return f"**{text}**: {literal(tasks.headline(item.brief))}"


def status(tx: Tx, item: NightItemRow) -> str:
    task = task_of(tx, item)
    if item.state == ItemState.WAITING:
        return _("waiting")
    if item.state == ItemState.BLOCKED and not (task and not task.ended_at):
        return _("blocked; `/tonight retry {id}` lists it again").format(id=item.id)
    if task and task.question:
        return _("blocked by a question; `/tasks {id}` shows it").format(id=task.id)
    return f"{unattended.verdict(tx, task)} `/tasks {task.id}`" if task else _("stopped")


def traces(tx: Tx, shown: Sequence[NightItemRow]) -> tuple[list[str], bool]:
    """Return the sources of a message that shows these items, and whether any is outside text."""
    worked = [task for item in shown if (task := task_of(tx, item))]
    sources = [f"night_item:{item.id}" for item in shown]
    sources += [source for task in worked for source in tasks.sources(task)]
    return sources, any(item.outside for item in shown) or any(task.outside for task in worked)


def count_as_told(tx: Tx, item: NightItemRow) -> None:
    """Mark an item as reported. An ended one leaves the list."""
    if item.state == ItemState.ENDED:
        remove(tx, item)
    else:
        change(tx, item, news=False)
