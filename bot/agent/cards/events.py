"""Notes in the conversation that tell the model what became of a card or a change."""

from sqlalchemy import select

from bot.agent import conversation
from bot.agent.fence import as_outside
from bot.agent.transcript import Role, stamp
from config.core import Tx
from config.tables import messages

_LONGEST_QUOTE = 300


def note(tx: Tx, subject: str, event: str, quote: str = "", *, outside: bool = False) -> None:
    """Add `event`, in code's words, and `quote`, which names its subject and goes when that does.

    A quote that is `outside` text is left out of a conversation that holds none so far.
    """
    quote = " ".join(quote.split())
    if len(quote) > _LONGEST_QUOTE:
        quote = f"{quote[:_LONGEST_QUOTE]}…"
    if outside and not (quote and _holds_outside_text(tx)):
        quote, outside = "", False
    about = quote and f" It was about: {as_outside(quote) if outside else quote}"
    text = f"[{stamp(tx, tx.now)}. {event}{about}]"
    note_id = tx.insert(
        messages, at=tx.now, role=Role.NOTE, text=text, in_chat=True, outside=outside
    )
    tx.derive(f"message:{note_id}", subject)


def _holds_outside_text(tx: Tx) -> bool:
    in_view = messages.c.in_chat & (messages.c.id > conversation.summarised_up_to(tx))
    return bool(tx.first(select(messages.c.id).where(in_view, messages.c.outside).limit(1)))
