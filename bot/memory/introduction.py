"""When to ask a new owner to say who they are."""

from sqlalchemy import select

from bot.memory import owner
from bot.memory.kinds import Kind, State, Trust
from bot.readers import words
from config.core import Tx
from config.tables.memory import memories

_ABOUT_THE_OWNER = (
    select(memories.c.id)
    .where(memories.c.state == State.ACTIVE, memories.c.trust != Trust.OUTSIDE)
    .where(memories.c.kind.in_((Kind.FACT, Kind.RULE, Kind.DECISION, Kind.STYLE)))
    .limit(1)
)


def is_due(tx: Tx, run_id: int) -> bool:
    """True if Ivy knows nothing about the owner, and this turn answers mere small talk."""
    if tx.home.knows_owner() or tx.value(_ABOUT_THE_OWNER):
        return False
    said = " ".join(each.text for each in owner.said_in(tx, [run_id]))
    return bool(said) and not words.asked(said)
