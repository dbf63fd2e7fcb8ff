"""Pairing: whoever sends a fresh code on a channel becomes its owner."""

import hmac
import secrets
from collections.abc import Callable
from datetime import datetime, timedelta

from bot.agent.incoming import Incoming, InputKind
from bot.system.setup import Dialog
from config import env_file
from config.core import Core, Tx
from guard import audit
from guard.payloads import fingerprint

PAIRING_GOOD_FOR = timedelta(hours=1)


def new_pairing_code(tx: Tx, channel: str) -> str:
    """Return a code that makes whoever sends `/start <code>` the owner. Older ones expire."""
    code = secrets.token_hex(16)
    expiry = (tx.now + PAIRING_GOOD_FOR).isoformat()
    tx.set_mark(f"pairing:{channel}", f"{fingerprint(code)} {expiry}")
    return code


async def offer_pairing(dialog: Dialog, channel: str, link_for: Callable[[str], str]) -> None:
    """Show the owner a link with a new pairing code, as part of a set-up step."""
    with dialog.core.write() as tx:
        link = link_for(new_pairing_code(tx, channel))
    await dialog.show_pairing(channel, link)


def awaits_pairing(tx: Tx, channel: str) -> bool:
    mark = tx.mark(f"pairing:{channel}")
    return mark is not None and tx.now < datetime.fromisoformat(mark.split()[1])


def was_never_used(tx: Tx, channel: str) -> bool:
    return tx.mark(f"pairing:{channel}") is not None


def accept_code(core: Core, incoming: Incoming, sender: str) -> None:
    """Make the sender the owner, if the input is `/start` with the valid code."""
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
