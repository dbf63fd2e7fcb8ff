"""What the inbox pass shares with the rest of Ivy. The pass itself is a job."""

from collections.abc import Sequence

from bot.features.calendar import sources
from bot.features.mail.connection import has_mailbox
from bot.features.mail.mailbox import Mail
from bot.readers.planted import Finding
from config.core import Tx
from config.tables import audit as audit_table
from guard import audit
from guard.payloads import fingerprint


def has_work(tx: Tx) -> bool:
    return has_mailbox(tx.settings) or sources.has_any(tx.settings)


def record_once(tx: Tx, actor: str, event: str, mail: Mail, reason: str | None = None) -> bool:
    """True the first time. A mail keeps its code in whichever folder it lies."""
    message = mail.message
    identity = [message.message_id or str(mail.received), message.subject, mail.size]
    code = f"mail:{fingerprint(identity)[:16]}"
    if first := not tx.find(audit_table, subject=code, event=event):
        audit.record(tx, actor, event, code, reason)
    return first


def record_findings(tx: Tx, mail: Mail, found: Sequence[Finding]) -> None:
    """Record the gravest finding, if any, for the security agent."""
    if found:
        record_once(tx, "guard", "planted_instruction", mail, found[0].value)
