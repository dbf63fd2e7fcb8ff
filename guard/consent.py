"""The owner's yes. import-linter keeps tools, the agent and workers from reaching this module."""

from config.core import Row, Tx
from guard import approvals, outbox
from guard.approvals import Stage
from guard.payloads import Write, payload_of


def approve(tx: Tx, approval: Row) -> bool:
    """Queue the frozen payload, if this tap wins the card."""
    if not approvals.move(tx, approval, [Stage.OPEN], Stage.APPROVED, actor="owner"):
        return False
    write = payload_of(approval)
    assert isinstance(write, Write)
    outbox.write(
        tx,
        approvals.outbox_key(approval),
        write,
        source=f"approval:{approval.id}",
        approval_id=approval.id,
        expires_at=tx.now + approvals.APPROVAL_GOOD_FOR,
    )
    return True
