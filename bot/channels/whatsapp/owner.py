"""Recognising and addressing the owner on WhatsApp."""

from sqlalchemy import select

from bot.agent.incoming import Account
from bot.channels.whatsapp.inputs import NAME
from config.core import Core, Tx
from config.phones import same_phone
from config.tables import inbox


def is_owner(core: Core, account: Account) -> bool:
    """True for the owner. Their other id is stored, since taking a username hides the number."""
    with core.read() as tx:
        known = is_owners_number(tx, account.id)
        if not account.alias or known == is_owners_number(tx, account.alias):
            return known
    if known:
        with core.write() as tx:
            tx.set_mark(f"alias:{tx.settings.whatsapp_owner}", account.alias)
    return True


def is_owners_number(tx: Tx, address: str) -> bool:
    owner = tx.settings.whatsapp_owner
    return bool(owner and (same_phone(address, owner) or address == tx.mark(f"alias:{owner}")))


def recipient(tx: Tx) -> str:
    """Return the owner's address as WhatsApp last gave it, which may differ from the setting."""
    latest = select(inbox.c.sender).where(inbox.c.channel == NAME)
    sender: str | None = tx.value(latest.order_by(inbox.c.received_at.desc()).limit(1))
    return sender if sender and is_owners_number(tx, sender) else tx.settings.whatsapp_owner or ""
