"""The card of a mail draft, and the copy in the Drafts folder that goes with it."""

import math
from collections.abc import Sequence
from contextlib import suppress

from bot.agent.cards import traces
from bot.agent.cards.view import Choice
from bot.features.mail import attachments
from bot.features.mail.compose import as_file
from bot.features.mail.outgoing import Attachment, Email
from bot.features.mail.writes import FileAsSent, RemoveDraft, SaveDraft, SendMail
from config.core import Row, Tx
from config.errors import UserError
from config.i18n import _, moment, number
from config.tables import files
from config.tables import outbox as outbox_table
from guard import outbox
from guard.approvals import Stage
from guard.outcomes import WAITING, State
from guard.payloads import Kind, Message
from guard.text import literal, verbatim


class MailFace:
    ask_again_after_failure = True

    def title(self, write: SendMail) -> str:
        return _("Mail to {to}: “{subject}”").format(
            to=literal(", ".join(write.email.recipients)), subject=literal(write.email.subject)
        )

    def text(self, tx: Tx, write: SendMail) -> str:
        email = write.email
        fields = (
            (_("From"), email.sender),
            (_("To"), ", ".join(email.to)),
            (_("Cc"), ", ".join(email.cc)),
            (_("Subject"), email.subject),
            *((_("Attachment"), _described(each)) for each in email.attachments),
        )
        lines = [f"**{name}:** {literal(value)}" for name, value in fields if value]
        heading = _("✉️ **Draft reply**") if email.references else _("✉️ **Draft**")
        blocks = ["\n".join([heading, *lines]), verbatim(email.body)]
        warned_of = traces.of(write)
        if new := [
            each for each in write.first_time or () if traces.address(each) not in warned_of
        ]:
            text = _("🆕 You have never written to: {addresses}")
            blocks.append(text.format(addresses=literal(", ".join(new))))
        elif write.first_time is None:
            blocks.append(_("I could not check whether you have written to them before."))
        if kinds := email.sensitive(tx.settings):
            blocks.append(f"🔒 {why_not_sent(kinds)}")
        if _only_as_file(tx, email):
            blocks.append(
                _(
                    "No mailbox is connected, so open the .eml file in your mail program to send "
                    "it. `ivy setup mail` connects one."
                )
            )
        return "\n\n".join(blocks)

    def body(self, write: SendMail) -> str:
        return write.email.body

    def choices(self, tx: Tx, write: SendMail) -> dict[Choice, str]:
        choices = {Choice.APPROVE: _("Send")} if _can_send(tx, write.email) else {}
        choices[Choice.EDIT] = _("Edit")
        if _has_drafts(tx, write.email):
            choices[Choice.KEEP] = _("Keep in Drafts")
        elif _only_as_file(tx, write.email):
            choices[Choice.KEEP] = _("Done")
        return {**choices, Choice.DISCARD: _("Discard")}

    def attachment(self, tx: Tx, approval: Row, write: SendMail) -> int | None:
        if not _only_as_file(tx, write.email):
            return None
        return _store_file(tx, write.email, f"approval:{approval.id}")

    def entered(self, tx: Tx, approval: Row, write: SendMail, stage: Stage) -> str | None:
        email, source = write.email, f"approval:{approval.id}"
        if _has_drafts(tx, email):
            _keep_mailbox_in_step(tx, write, stage, source)
        match stage:
            case Stage.APPROVED:
                return _("Sending…")
            case Stage.DONE:
                return _("✓ Sent {when}.").format(when=moment(tx.local()))
            case Stage.KEPT:
                return _where_it_is_kept(tx, email)
            case Stage.DISCARDED if write.original:
                return _("Discarded. Your own version stays in Drafts.")
        return None


def why_not_sent(kinds: Sequence[str]) -> str:
    text = _(
        "This holds {kinds}, so I will not send it. Send the draft from your mail program, or "
        "exempt the number in `IVY_SENSITIVE_ALLOWED` and ask for a new draft."
    )
    return text.format(kinds=", ".join(dict.fromkeys(kinds)))


def hand_over(tx: Tx, row: Row, draft: SaveDraft) -> None:
    """A draft that could not be put in Drafts reaches the owner as a file."""
    source = f"outbox:{row.id}"
    text = _(
        "I could not put the draft “{subject}” in your Drafts folder, so here it is as a file."
    )
    with suppress(UserError):  # An attachment is gone, which the owner is told as the failure.
        message = Message(
            text=text.format(subject=literal(draft.email.subject)),
            outside=True,  # The subject may be that of the mail being answered.
            file_id=_store_file(tx, draft.email, source),
        )
        outbox.post(tx, f"handover:{row.id}", Kind.RESULT, message, sources=[source])


def _described(attachment: Attachment) -> str:
    size = f"{number(math.ceil(attachment.size / 1000))} kB"
    unread = "" if attachment.screened else f", {_('contents not checked')}"
    return f"{attachment.name} ({size}{unread})"


def _can_send(tx: Tx, email: Email) -> bool:
    connected = email.sender and tx.settings.mail_smtp_url and tx.settings.mail_send
    return bool(connected) and not email.sensitive(tx.settings)


def _has_drafts(tx: Tx, email: Email) -> bool:
    return bool(email.sender and tx.settings.mail_imap_url)


def _only_as_file(tx: Tx, email: Email) -> bool:
    return not (_has_drafts(tx, email) or _can_send(tx, email))


def _saving(email: Email) -> str:
    return SaveDraft.key(email.message_id)


def _keep_mailbox_in_step(tx: Tx, write: SendMail, stage: Stage, source: str) -> None:
    email = write.email
    if stage is Stage.OPEN and not tx.find(outbox_table, key=_saving(email)):
        outbox.write(tx, _saving(email), SaveDraft(email=email), source=source)
    if stage in (Stage.DONE, Stage.DISCARDED, Stage.REPLACED):
        outbox.withdraw(tx, _saving(email))
        removal = RemoveDraft(email=write.original or email)
        outbox.write(tx, f"draft:remove:{source}", removal, source=source)
    if stage is Stage.DONE and write.original:  # The owner's own version goes only once it is sent.
        outbox.write(tx, f"draft:remove-sent:{source}", RemoveDraft(email=email), source=source)
    if stage is Stage.DONE:
        outbox.write(tx, f"draft:sent:{email.message_id}", FileAsSent(email=email), source=source)


def _where_it_is_kept(tx: Tx, email: Email) -> str:
    saving = tx.find(outbox_table, key=_saving(email))
    if saving and saving.state == State.DELIVERED:
        return _("Kept in Drafts, not sent.")
    if saving and saving.state in WAITING:
        return _("Not sent. It goes into Drafts as soon as your mailbox answers.")
    return _("Not sent by me. You have it as a file.")


def _store_file(tx: Tx, email: Email, source: str) -> int:
    content = as_file(email, tx.local(), attachments.thaw(tx, email))
    file_id: int = tx.insert(
        files, at=tx.now, name="draft.eml", media_type="message/rfc822", content=content
    )
    tx.derive(f"file:{file_id}", source)
    return file_id
