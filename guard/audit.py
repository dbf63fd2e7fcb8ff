"""Who did what to which row, and why. References and codes only, never anyone's text."""

from config.core import Tx
from config.tables import audit


def record(tx: Tx, actor: str, event: str, subject: str, reason: str | None = None) -> None:
    tx.insert(audit, at=tx.now, actor=actor, event=event, subject=subject, reason=reason)
