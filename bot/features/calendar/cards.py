"""The cards of a change to an event with guests, and of the mails that tell them."""

from sqlalchemy import select

from bot.agent.cards import changes
from bot.agent.cards.described import DescribedFace
from bot.features.calendar.writes import ChangeSharedEvent, SendInvitation
from bot.features.mail.writes import FileAsSent
from config.core import Row, Tx
from config.i18n import _, moment
from config.tables import approvals, sources
from config.tables import outbox as outbox_table
from guard import outbox
from guard.approvals import Stage
from guard.payloads import Described, payload_of


class SharedEventFace(DescribedFace):
    def entered(self, tx: Tx, approval: Row, write: Described, stage: Stage) -> str | None:
        assert isinstance(write, ChangeSharedEvent)
        if stage is Stage.DONE and write.mails:
            return _mail_status(tx, write)
        source = f"approval:{approval.id}"
        if stage is Stage.DONE and write.undo:
            shown = tx.find(outbox_table, subject=source)
            changes.announce(
                tx,
                f"saved:{source}",
                write.announcement,
                write.undo,
                shown.target if shown else None,
                [source],
                outside=approval.outside,
            )
        return super().entered(tx, approval, write, stage)


class InvitationFace(DescribedFace):
    """Shown only if the mail failed or is in doubt. Until then the event's card speaks for it."""

    def entered(self, tx: Tx, approval: Row, write: Described, stage: Stage) -> str | None:
        assert isinstance(write, SendInvitation)
        source = f"approval:{approval.id}"
        for origin in tx.rows(select(sources.c.source).filter_by(derived=source)):
            kind, _colon, number = origin.source.partition(":")
            card = tx.find(approvals, id=int(number)) if kind == "approval" else None
            if card and isinstance(change := payload_of(card), ChangeSharedEvent):
                outbox.revise(tx, origin.source, _mail_status(tx, change), in_passing=True)
        if stage is not Stage.DONE:
            return super().entered(tx, approval, write, stage)
        if tx.settings.mail_imap_url:
            filing = FileAsSent(email=write.email)
            outbox.write(tx, f"draft:sent:{write.email.message_id}", filing, source=source)
        return _("✓ Sent {when}.").format(when=moment(tx.local()))


def _mail_status(tx: Tx, write: ChangeSharedEvent) -> str:
    stages = {row.state for mail in write.mails if (row := tx.find(approvals, key=mail.key))}
    if stages <= {Stage.DONE}:
        return _("✓ Done, and sent by mail.")
    if stages <= {Stage.DONE, Stage.APPROVED}:
        return _("✓ The calendar is changed. Sending the mail…")
    if Stage.UNCERTAIN in stages:
        return _("The calendar is changed. A mail may or may not have gone out.")
    return _("The calendar is changed, but a mail did not go out.")
