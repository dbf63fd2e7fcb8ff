"""Tracks rejected keys and passwords, so that the owner is told of each only once."""

from datetime import datetime, timedelta

from config.core import Tx
from config.errors import UserError
from guard.payloads import fingerprint

_CAUSES = (":key", ":token", ":credentials", ":login")
_OVER_AFTER = timedelta(days=7)


class CredentialRefused(UserError):
    """A service does not accept its credential. The message has the fix."""

    def __init__(self, service: str, advice: str) -> None:
        super().__init__(advice)
        self.service = service


def is_refusal(cause: str) -> bool:
    return cause.endswith(_CAUSES)


def is_known(tx: Tx, cause: str) -> bool:
    return tx.mark(f"refused:{cause}") is not None


def note_refusal(tx: Tx, cause: str) -> bool:
    """Record a refusal. True if it is the first since the secrets changed, or for a week."""
    before, _space, last = (tx.mark(f"refused:{cause}") or "").partition(" ")
    tx.set_mark(f"refused:{cause}", f"{version(tx)} {tx.now.isoformat()}")
    return before != version(tx) or tx.now - datetime.fromisoformat(last) > _OVER_AFTER


def version(tx: Tx) -> str:
    """Return a hash of all secrets. One of them is random, so it reveals none."""
    return fingerprint(sorted(tx.settings.secrets))[:8]
