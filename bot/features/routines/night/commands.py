"""`/tonight`, and the tool with which Ivy adds to the night's list."""

import re
from collections.abc import Sequence

from bot.agent import answering
from bot.agent.promises import REPORTS_BACK
from bot.agent.tool import Call, Risk, tool
from bot.features.routines import unattended
from bot.features.routines.night import items, nights
from bot.features.routines.night.items import ItemState
from bot.features.team import agents, closing, privacy
from bot.features.team.tasks import TaskState
from config.core import Tx
from config.errors import UserError
from config.home import agent_templates
from config.i18n import _, dollars
from config.tables import InboxRow
from config.tables.night import NightItemRow
from guard.payloads import Message
from guard.text import verbatim

_DROP = ("drop", "remove", "delete", "löschen", "lösche", "streichen", "streiche")
_RETRY = ("retry", "nochmal", "wiederholen")
_CLEAR = ("clear", "leeren")
_SHOW = ("", "list", "show", "liste")
_ACTION = re.compile(rf"({'|'.join(_DROP + _RETRY)})(?:\s+#?(\d{{1,9}})|[\s\d#,-]*)", re.I)
_ADDRESSED = re.compile(r"@?([\w-]{1,30}) *:(.*)", re.S)


def handle(tx: Tx, row: InboxRow, argument: str) -> str | None:
    if argument.lower() in _SHOW:
        return _show(tx, row)
    if argument.lower() in _CLEAR:
        return _clear(tx)
    if not (asked := _ACTION.fullmatch(argument)):
        _add(tx, row, argument)
        return None
    if not asked[2]:
        return _usage()
    item = items.by_id(tx, int(asked[2]))
    return _retry(tx, item) if asked[1].lower() in _RETRY else _drop(tx, item)


def confirmation(tx: Tx, item: NightItemRow) -> str:
    text = _("🌙 On the night's list: {item}\n{outlook} `/tonight drop {id}` takes it off.")
    return text.format(item=items.title(item), outlook=_outlook(tx), id=item.id)


def _usage() -> str:
    return _(
        "`/tonight TEXT` or `/tonight AGENT: TEXT` adds an item, `/tonight drop 3` takes one off, "
        "`/tonight clear` all."
    )


def _outlook(tx: Tx) -> str:
    if not (hours := tx.settings.night_hours):
        return _("The night shift is off; set `IVY_NIGHT_HOURS` to have it run.")
    if (day := nights.tonight(tx)) and nights.of_day(tx, day).stopped:
        return _("The night shift rests until the next night.")
    return _("The shift runs from {start} to {end}, for at most {budget} a night.").format(
        start=f"{hours.start:%H:%M}",
        end=f"{hours.end:%H:%M}",
        budget=dollars(tx.settings.night_budget),
    )


def _show(tx: Tx, row: InboxRow) -> str | None:
    if not (listed := items.everything(tx)):
        return f"{_('Nothing is on the list for the night.')} {_usage()}"
    lines = [f"- {items.title(item)} – {items.status(tx, item)}" for item in listed]
    _answer(tx, row, "\n".join([*lines, "", f"{_outlook(tx)} {_usage()}"]), listed)
    return None


def _add(tx: Tx, row: InboxRow, argument: str) -> None:
    addressed = _ADDRESSED.fullmatch(argument)
    if addressed and addressed[1].lower() in (*agents.files(tx.home), *agent_templates()):
        specialist, brief, advice = agents.load(tx.home, addressed[1]), addressed[2], ""
    else:
        specialist, brief = unattended.fitting(tx.home, argument), argument
        names = ", ".join(agents.specialists(tx.home))
        advice = _("I chose {agent}. To choose yourself, write `/tonight AGENT: TEXT` ({names}).")
        advice = advice.format(agent=specialist.title, names=names)
    item = items.add(tx, specialist, brief, source=f"inbox:{row.id}", outside=False)
    _answer(tx, row, f"{confirmation(tx, item)}\n\n{advice}".strip(), [item])


def _drop(tx: Tx, item: NightItemRow) -> str:
    if item.state == ItemState.RUNNING:
        text = _("Item {id} is being worked on. `/stop {task}` ends it, and tonight's shift.")
        raise UserError(text.format(id=item.id, task=item.task_id))
    task = items.open_task_of(tx, item)
    items.remove(tx, item)
    if task:
        closing.close(tx, task, TaskState.STOPPED, "dropped")
    return _("Item {id} is off the list.").format(id=item.id)


def _clear(tx: Tx) -> str:
    """Drop the waiting and blocked items. Ended ones stay for the report."""
    listed = items.everything(tx)
    for item in items.at(ItemState.WAITING, listed) + items.at(ItemState.BLOCKED, listed):
        _drop(tx, item)
    if items.at(ItemState.RUNNING, listed):
        return _("The list is cleared, but for the item being worked on. /stop ends that.")
    return _("The list is cleared.")


def _retry(tx: Tx, item: NightItemRow) -> str:
    if item.state != ItemState.BLOCKED:
        raise UserError(_("Item {id} is not blocked.").format(id=item.id))
    if items.open_task_of(tx, item):
        text = _("Item {id} goes on by your answer: `/tasks answer {task} …`.")
        raise UserError(text.format(id=item.id, task=item.task_id))
    items.change(tx, item, state=ItemState.WAITING, task_id=None, news=False, listed_at=tx.now)
    return f"{_('Item {id} is waiting again.').format(id=item.id)} {_outlook(tx)}"


def _answer(tx: Tx, row: InboxRow, text: str, shown: Sequence[NightItemRow]) -> None:
    sources, outside = items.traces(tx, shown)
    answering.post(tx, row, Message(text=text, outside=outside), sources)


@tool(risk=Risk.LOCAL, topic="night work", proves=REPORTS_BACK)
async def add_to_night(call: Call, specialist: str, brief: str) -> None:
    """List a task for the night shift, once, without files. They see only the brief: "Goal: …
    Deliverable: … Done when: …". A question stops the shift, so settle doubts now."""
    profile = agents.load(call.run.core.home, specialist)
    with call.run.write() as tx:
        items.check(tx, profile, brief)
        title = _("🌙 Give this to {agent} for the night?").format(agent=profile.title)
        if privacy.can_make_requests(profile.tools, tx.settings):
            call.tap_if_tainted(
                title,
                verbatim(brief),
                same=lambda other: agents.normalised(other.specialist) == profile.name,
            )
        item = items.add(tx, profile, brief, source=call.source, outside=call.tainted)
        text = confirmation(tx, item)
        message = Message(text=text, recorded=True, outside=call.tainted)
        call.tell(tx, message, f"night_item:{item.id}")
        call.shown(tx, text)
