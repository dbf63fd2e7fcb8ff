"""The copies of forgotten mail drafts in the mailbox's Drafts folder."""

from collections.abc import Collection

from bot.features.mail.writes import SaveDraft
from bot.memory.forgetting.catalogue import rows_of
from bot.memory.forgetting.writes import RemoveForgottenDraft
from config.core import Tx
from guard import outbox, parts


def remove(tx: Tx, refs: Collection[str]) -> bool:
    """Queue the removal of each draft among `refs` that may have reached the mailbox.

    Call it while the rows are still there. Returns whether there is any.
    """
    rows = rows_of(tx, refs, "outbox") if tx.settings.mail_imap_url else []
    saved = [row for row in rows if row.action == SaveDraft.action and parts.has_begun(tx, row)]
    for row in saved:
        email = SaveDraft.model_validate(row.payload).email
        wording = RemoveForgottenDraft.wording_of(email.message_id, email.subject, email.body)
        removal = RemoveForgottenDraft(message_id=email.message_id, wording=wording)
        outbox.write(tx, f"draft:forget:{row.id}", removal, source=f"outbox:{row.id}")
    return bool(saved)
