"""What the night has done, told once."""

from bot.agent.sections import Part
from bot.features.routines.night import items
from bot.features.routines.night.items import Stage
from bot.features.routines.night.nights import Stop
from bot.features.team import unattended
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
    if item.state == Stage.ENDED:
        items.remove(tx, item)
    else:
        items.change(tx, item, news=False)


def _entry(tx: Tx, item: Row) -> str:
    if item.state == Stage.WAITING:
        text = _("not reached, as {cause}; it stays on the list")
        return f"- {items.title(item)} – {text.format(cause=_cause(item.held_by))}"
    task = items.task_of(tx, item)
    start = unattended.excerpt(tx, task) if task and item.state == Stage.ENDED else ""
    return f"- {items.title(item)} – {items.status(tx, item)}\n  {start}".rstrip()


def _cause(why: Stop) -> str:
    return {
        Stop.BLOCKED: _("an item was blocked"),
        Stop.BUDGET: _("the night's budget was used"),
        Stop.FAILURES: _("two items in a row failed"),
        Stop.HOURS: _("the night was over"),
        Stop.OWNER: _("you stopped the shift"),
    }[why]
