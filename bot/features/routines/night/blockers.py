"""What stops the shift and needs the owner. Every other end waits for the report."""

from bot.agent.models.prompt import NEEDS_THE_OWNER
from bot.features.routines.night import items, nights
from bot.features.routines.night.items import ItemState
from bot.features.routines.night.nights import Night, StopReason
from bot.features.team import tasks
from config.core import Row, Tx
from config.i18n import _
from guard import outbox
from guard.payloads import Kind, Message

_FOR_THE_OWNER_TO_FIX = {f"model_{trouble}" for trouble in NEEDS_THE_OWNER}


def finished(tx: Tx, task: Row, message: Message) -> None:
    """Called once as the task closes, to deliver its closing message in this purpose's way."""
    if not (item := items.of_task(tx, task)):
        return
    if item.state == ItemState.BLOCKED:  # The owner has taken it up, and expects its result.
        items.remove(tx, item)
        tasks.post_closing(tx, task, message)
    elif task.reason == "stopped":
        text = f"{message.text}\n\n{_('The night shift rests until the next night.')}"
        tasks.post_closing(tx, task, message.model_copy(update={"text": text}))
    elif task.reason in _FOR_THE_OWNER_TO_FIX or tasks.met_a_cap(tx, task):
        block(tx, nights.recorded(tx), item, _without_attachment(message))


def block(tx: Tx, night: Night, item: Row, cause: str) -> None:
    lead = hold(tx, night, item)
    advice = _("Once that is put right, `/tonight retry {id}` lists it again.").format(id=item.id)
    item = items.by_id(tx, item.id)
    sources, outside = items.traces(tx, [item])
    message = Message(text=f"{lead}\n\n{cause}\n\n{advice}", alone=True, outside=outside)
    outbox.post(
        tx, f"night:{item.id}:{item.attempts}:blocked", Kind.RESULT, message, sources=sources
    )


def hold(tx: Tx, night: Night, item: Row) -> str:
    """Returns the words that say so."""
    items.change(tx, item, state=ItemState.BLOCKED, news=True)
    nights.stop(tx, night, StopReason.BLOCKED)
    return _("🌙 The night shift has stopped at {item}").format(item=items.title(item))


def _without_attachment(message: Message) -> str:
    """A file would be a second message; /tasks has it."""
    attached = _("What it had made so far is attached, unchecked.")
    return message.text.replace(f"\n\n{attached}", "")
