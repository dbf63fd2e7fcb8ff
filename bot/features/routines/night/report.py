"""What the night has done, told once."""

from bot.agent.sections import Part
from bot.features.routines import unattended
from bot.features.routines.night import items
from bot.features.routines.night.items import ItemState
from bot.features.routines.night.nights import StopReason
from config.core import Row, Tx
from config.i18n import _


def take(tx: Tx) -> Part | None:
    """Ended items leave the list with it."""
    if not (news := [item for item in items.everything(tx) if item.news]):
        return None
    lines = [f"**{_('Night shift')}**", *(_entry(tx, item) for item in news)]
    part = Part("\n".join(lines), *items.traces(tx, news))
    for item in news:
        count_as_told(tx, item)
    return part


def count_as_told(tx: Tx, item: Row) -> None:
    if item.state == ItemState.ENDED:
        items.remove(tx, item)
    else:
        items.change(tx, item, news=False)


def _entry(tx: Tx, item: Row) -> str:
    if item.state == ItemState.WAITING:
        text = _("not reached, as {cause}; it stays on the list")
        return f"- {items.title(item)} – {text.format(cause=_cause(item.held_by))}"
    task = items.task_of(tx, item)
    start = unattended.excerpt(tx, task) if task and item.state == ItemState.ENDED else ""
    return f"- {items.title(item)} – {items.status(tx, item)}\n  {start}".rstrip()


def _cause(why: StopReason) -> str:
    return {
        StopReason.BLOCKED: _("an item was blocked"),
        StopReason.BUDGET: _("the night's budget was used"),
        StopReason.FAILURES: _("two items in a row failed"),
        StopReason.HOURS: _("the night was over"),
        StopReason.OWNER: _("you stopped the shift"),
    }[why]
