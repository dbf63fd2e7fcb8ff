"""Who did what to which row, and why. References and codes only, never anyone's text."""

from config.core import Tx
from config.tables import audit

ACTOR_BY_REASON = {
    **dict.fromkeys(("stopped", "dropped", "quarantined", "forgotten"), "owner"),
    "night_over": "clock",
    "restored": "restore",
}
"""Who counts as the actor of an event with this reason, whichever code records it."""


def record(tx: Tx, actor: str, event: str, subject: str, reason: str | None = None) -> None:
    actor = ACTOR_BY_REASON.get(reason or "", actor)
    tx.insert(audit, at=tx.now, actor=actor, event=event, subject=subject, reason=reason)
