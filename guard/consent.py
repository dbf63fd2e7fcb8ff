"""The owner's yes. import-linter keeps tools, the agent and workers from reaching this module."""

from bot.features.calendar.writes import ChangeSharedEvent
from config.core import Row, Tx
from config.tables import approvals as approvals_table
from guard import approvals, outbox
from guard.approvals import Stage


def approve(tx: Tx, approval: Row) -> bool:
    """Queue the frozen payload, if this tap wins the card."""
    if not approvals.move(tx, approval, [Stage.OPEN], Stage.APPROVED, actor="owner"):
        return False
    outbox.write(
        tx,
        approvals.outbox_key(approval),
        approvals.write_of(approval),
        source=f"approval:{approval.id}",
        approval_id=approval.id,
        expires_at=tx.now + approvals.APPROVAL_GOOD_FOR,
    )
    return True


def approve_mails(tx: Tx, row: Row) -> None:
    """Queue the mails that a tapped calendar card froze, now that its change is saved.

    Each gets an approval of its own, so that a doubt or a failure is put to the owner for it alone.
    """
    if row.action != ChangeSharedEvent.action or not approvals.covers(tx, row):
        return
    card = tx.get(approvals_table, row.approval_id)
    origin = f"approval:{card.id}"
    for mail in ChangeSharedEvent.model_validate(card.payload).mails:
        if not tx.find(approvals_table, key=mail.key):
            approve(tx, approvals.propose(tx, mail.key, mail, source=origin, outside=card.outside))
