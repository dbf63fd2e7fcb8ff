"""Mail as an outside writer for the guard."""

import asyncio
import imaplib
import smtplib
from collections.abc import Callable
from datetime import datetime
from functools import partial

from sqlalchemy import select

from bot.features.mail import attachments, connection, drafts
from bot.features.mail.compose import compose
from bot.features.mail.connection import Service, connected
from bot.features.mail.imap.mailbox import Account, Role
from bot.features.mail.outgoing import Email
from bot.features.mail.writer import imap, smtp
from bot.features.mail.writes import (
    ArchiveMail,
    DeleteMail,
    FileAsSent,
    FlagMail,
    RemoveDraft,
    SaveDraft,
    SendMail,
    UnarchiveMail,
    why_not_sent,
)
from bot.memory.forgetting.writes import RemoveForgottenDraft
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from config.tables import outbox
from guard import parts, secrets
from guard.outcomes import Accepted, Attempt, Failed, State, TryLater, Uncertain
from guard.payloads import Write


class MailWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        try:
            if isinstance(write, SendMail):
                return await self._send(write)
            if not self._core.settings.mail_imap_url:
                return Failed("no_mailbox", _("No mailbox is connected. Run `ivy setup mail`."))
            return await self._in_mailbox(lambda account: self._try_change(account, write))
        except UserError as problem:
            return Failed("impossible", str(problem), final=True)

    async def has_arrived(self, write: Write) -> bool:
        """Some servers file what they send. Finding it there is proof; not finding it is none."""
        if not (isinstance(write, SendMail) and self._core.settings.mail_imap_url):
            return False

        def look(account: Account) -> Attempt:
            found = imap.holds(account, Role.SENT, write.email.message_id)
            return Accepted() if found else TryLater("not_in_sent")

        return isinstance(await self._in_mailbox(look), Accepted)

    async def _send(self, write: SendMail) -> Attempt:
        settings, email = self._core.settings, write.email
        if not (settings.mail_smtp_url and settings.mail_send):
            return Failed("sending_off", _("Sending mail is switched off in the settings."))
        with self._core.read() as tx:
            files, history = attachments.thaw(tx, email), _history(tx, email)
        if secrets.holds_secret(f"{email.subject}\n{email.body}", settings):
            raise UserError(_("This mail holds a password or key, and those never leave."))
        kinds = email.sensitive(settings)
        for file in files:  # Afresh: an exemption may have been withdrawn.
            kinds += (await attachments.screen(file, settings)).kinds
        if kinds:
            return Failed("sensitive", why_not_sent(kinds), final=True)
        if history:
            checked = await self._in_mailbox(
                lambda account: drafts.objection(account, write, history, settings) or Accepted()
            )
            if not isinstance(checked, Accepted):
                return checked
        now = self._now()
        return await _attempt(
            "SMTP", lambda: smtp.send(settings, email, compose(email, now, files).as_bytes())
        )

    def _try_change(self, account: Account, write: Write) -> Attempt:
        try:
            return self._change(account, write)
        except (OSError, imaplib.IMAP4.abort):
            return Uncertain("connection_lost")

    def _change(self, account: Account, write: Write) -> Attempt:
        match write:
            case SaveDraft(email=email):
                self._add(account, Role.DRAFTS, email)
                return Accepted(drafts.bookmark(account))
            case FileAsSent(email=email):
                self._add(account, Role.SENT, email)
                if email.references:
                    imap.mark_answered(account, email.references[-1])
            case RemoveDraft(email=Email() as email):
                imap.remove_draft(account, email)
            case RemoveForgottenDraft():
                imap.remove_forgotten_draft(account, write)
            case FlagMail():
                imap.flag(account, write.mails, flagged=write.flagged)
            case ArchiveMail():
                imap.archive(account, write.mails)
            case UnarchiveMail():
                imap.unarchive(account, write.mails)
            case DeleteMail():
                imap.delete(account, write.mails, write.trash)
        return Accepted()

    def _add(self, account: Account, role: Role, email: Email) -> None:
        with self._core.read() as tx:
            files = attachments.thaw(tx, email)
        imap.add_once(account, role, compose(email, self._now(), files), email.message_id)

    def _now(self) -> datetime:
        return self._core.clock.now().astimezone(self._core.settings.timezone)

    async def _in_mailbox(self, work: Callable[[Account], Attempt]) -> Attempt:
        settings = self._core.settings

        def run() -> Attempt:
            with connected(settings) as account:
                return work(account)

        return await _attempt("IMAP", run)


def _history(tx: Tx, email: Email) -> drafts.History | None:
    """None if there is no copy in Drafts that the owner could have touched."""
    saving = tx.find(outbox, key=SaveDraft.key(email.message_id))
    if not (tx.settings.mail_imap_url and saving) or saving.state == State.FAILED:
        return None
    prefix = SaveDraft.key("")
    keys = tx.rows(select(outbox.c.key).where(outbox.c.key.startswith(prefix)))
    return drafts.History(
        saved=saving.state == State.DELIVERED,
        bookmark=next((part.external_id or "" for part in parts.of(tx, saving.id)), ""),
        drafted_at=saving.created_at,
        own_ids={row.key.removeprefix(prefix) for row in keys},
    )


async def check(settings: Settings, service: Service) -> None:
    """Log in and out again. Raises UserError with the cause."""

    def log_in() -> Attempt:
        with connected(settings) if service == "IMAP" else smtp.connected(settings):
            return Accepted()

    if isinstance(attempt := await _attempt(service, log_in), Failed | TryLater):
        raise connection.as_problem(service, attempt)


async def _attempt(service: Service, work: Callable[[], Attempt]) -> Attempt:
    try:
        return await asyncio.to_thread(work)
    except smtplib.SMTPNotSupportedError:
        return connection.unencrypted(service)
    except connection.FAULTS as error:
        if isinstance(error, smtplib.SMTPAuthenticationError) and error.smtp_code >= 500:
            return connection.refused_login(service)
        return connection.classify(service, error)


WRITERS = {"smtp": MailWriter, "imap": MailWriter}
SETUP_CALLS = {
    "imap.login": partial(check, service="IMAP"),
    "smtp.login": partial(check, service="SMTP"),
}
