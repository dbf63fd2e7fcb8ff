"""Who the owner is, and how they become it."""

import hmac
import secrets
from datetime import datetime, timedelta

from bot.pipeline.incoming import Account, Incoming, InputKind, Proof
from config import env_file
from config.core import Core, Tx
from guard import audit
from guard.payloads import fingerprint

PAIRING_GOOD_FOR = timedelta(hours=1)
_PAIRING = "pairing:telegram"


def is_owner(core: Core, incoming: Incoming) -> bool:
    match incoming.sender:
        case Proof.WEB_TOKEN:
            return True
        case Account(id=sender, in_private_chat=True) if incoming.channel == "telegram":
            _pair(core, incoming, sender)
            return sender == str(core.settings.telegram_owner)
    return False


def new_pairing_code(tx: Tx) -> str:
    """Whoever sends `/start <code>` first, and in time, is the owner. Older codes stop working."""
    code = secrets.token_urlsafe(24)
    tx.set_mark(_PAIRING, f"{fingerprint(code)} {(tx.now + PAIRING_GOOD_FOR).isoformat()}")
    return code


def awaits_pairing(tx: Tx) -> bool:
    mark = tx.mark(_PAIRING)
    return mark is not None and tx.now < datetime.fromisoformat(mark.split()[1])


def was_never_used(tx: Tx) -> bool:
    return tx.mark(_PAIRING) is not None


def _pair(core: Core, incoming: Incoming, sender: str) -> None:
    command, _space, code = incoming.text.partition(" ")
    if command != "/start" or incoming.kind is not InputKind.TEXT or incoming.outside:
        return
    with core.write() as tx:
        expected = (tx.mark(_PAIRING) or "").partition(" ")[0]
        if not (awaits_pairing(tx) and hmac.compare_digest(fingerprint(code), expected)):
            return
        env_file.update(core.home, {"IVY_TELEGRAM_OWNER": sender})
        tx.set_mark(_PAIRING, None)
        audit.record(tx, "owner", "paired", "channel:telegram")
    core.reload_settings()
