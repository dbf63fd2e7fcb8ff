"""A key or password that a service refuses is told once, however often it is tried."""

from datetime import datetime, timedelta

from config.core import Tx
from config.errors import UserError
from guard.payloads import fingerprint

_CAUSES = (":key", ":token", ":credentials", ":login")
_OVER_AFTER = timedelta(days=7)


class Refused(UserError):
    """A service does not accept its credential. The message has the fix."""

    def __init__(self, service: str, advice: str) -> None:
        super().__init__(advice)
        self.service = service


def is_about_one(cause: str) -> bool:
    return cause.endswith(_CAUSES)


def is_known(tx: Tx, cause: str) -> bool:
    return tx.mark(f"refused:{cause}") is not None


def note_refusal(tx: Tx, cause: str) -> bool:
    """True if this is news: the first since the secrets changed, or for a week."""
    before, _space, last = (tx.mark(f"refused:{cause}") or "").partition(" ")
    tx.set_mark(f"refused:{cause}", f"{edition(tx)} {tx.now.isoformat()}")
    return before != edition(tx) or tx.now - datetime.fromisoformat(last) > _OVER_AFTER


def edition(tx: Tx) -> str:
    """Of all secrets together, the random web token among them, so it gives none away."""
    return fingerprint(sorted(tx.settings.secrets))[:8]
