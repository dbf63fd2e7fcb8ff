"""Who the owner is, and how they become it."""

import hmac
import secrets
from datetime import datetime, timedelta

from sqlalchemy import select

from bot.agent.incoming import Account, Incoming, InputKind, Proof
from config import env_file
from config.core import Core, Tx
from config.phones import same_phone
from config.tables import inbox
from guard import audit
from guard.payloads import fingerprint

PAIRING_GOOD_FOR = timedelta(hours=1)


def is_owner(core: Core, incoming: Incoming) -> bool:
    match incoming.sender:
        case Proof.WEB_TOKEN:
            return True
        case Account(in_private_chat=True) as account:
            _pair(core, incoming, account.id)
            if incoming.channel == "whatsapp":
                return _is_whatsapp_owner(core, account)
            return incoming.channel == "telegram" and account.id == str(
                core.settings.telegram_owner
            )
    return False


def whatsapp_recipient(tx: Tx) -> str:
    """The owner as WhatsApp last spelled them, which is not always how they typed their number."""
    latest = select(inbox.c.sender).where(inbox.c.channel == "whatsapp")
    sender: str | None = tx.value(latest.order_by(inbox.c.received_at.desc()).limit(1))
    return sender if sender and is_owners_number(tx, sender) else tx.settings.whatsapp_owner or ""


def new_pairing_code(tx: Tx, channel: str) -> str:
    """Whoever sends `/start <code>` first, and in time, is the owner. Older codes stop working."""
    code = secrets.token_hex(16)
    expiry = (tx.now + PAIRING_GOOD_FOR).isoformat()
    tx.set_mark(f"pairing:{channel}", f"{fingerprint(code)} {expiry}")
    return code


def awaits_pairing(tx: Tx, channel: str) -> bool:
    mark = tx.mark(f"pairing:{channel}")
    return mark is not None and tx.now < datetime.fromisoformat(mark.split()[1])


def was_never_used(tx: Tx, channel: str) -> bool:
    return tx.mark(f"pairing:{channel}") is not None


def _is_whatsapp_owner(core: Core, account: Account) -> bool:
    """Someone who takes a username stops showing their number, so their other id is kept."""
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


def _pair(core: Core, incoming: Incoming, sender: str) -> None:
    command, _space, code = incoming.text.strip().partition(" ")
    if command != "/start" or incoming.kind is not InputKind.TEXT or incoming.outside:
        return
    channel = incoming.channel
    with core.write() as tx:
        expected = (tx.mark(f"pairing:{channel}") or "").partition(" ")[0]
        if not (awaits_pairing(tx, channel) and hmac.compare_digest(fingerprint(code), expected)):
            return
        env_file.update(core.home, {f"IVY_{channel.upper()}_OWNER": sender})
        tx.set_mark(f"pairing:{channel}", None)
        audit.record(tx, "owner", "paired", f"channel:{channel}")
    core.reload_settings()
