"""Mail as an outside writer for the guard."""

import asyncio
import imaplib
import smtplib
import ssl
from collections.abc import Callable
from typing import Literal

from imap_tools.errors import ImapToolsError, MailboxLoginError

from bot.cards.compose import compose
from bot.services import imap, smtp
from config.core import Core
from config.errors import Problem
from config.i18n import _
from config.settings import Settings
from guard.outcomes import Accepted, Attempt, Failed, TryLater
from guard.payloads import Write
from guard.writes.mail import FileAsSent, RemoveDraft, SaveDraft, SendMail

Service = Literal["IMAP", "SMTP"]


class MailWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        settings = self._core.settings
        now = self._core.clock.now().astimezone(settings.timezone)
        if isinstance(write, SendMail):
            if not (settings.mail_smtp_url and settings.mail_send):
                return Failed("sending_off", _("Sending mail is switched off in the settings."))
            return await _attempt("SMTP", lambda: smtp.send(settings, write.email, now))
        if not settings.mail_imap_url:
            return Failed("no_mailbox", _("No mailbox is connected. Run `ivy setup mail`."))

        def change_mailbox() -> Attempt:
            with imap.connected(settings) as box:
                match write:
                    case SaveDraft(email=email):
                        imap.add_once(box, imap.DRAFTS, compose(email, now))
                    case FileAsSent(email=email):
                        imap.add_once(box, imap.SENT, compose(email, now))
                    case RemoveDraft(message_id=message_id):
                        imap.remove(box, imap.DRAFTS, message_id)
            return Accepted()

        return await _attempt("IMAP", change_mailbox)

    async def has_arrived(self, write: Write) -> bool:
        """Some servers file what they send. Finding it there is proof; not finding it is none."""
        settings = self._core.settings
        if not (isinstance(write, SendMail) and settings.mail_imap_url):
            return False

        def look() -> Attempt:
            with imap.connected(settings) as box:
                found = imap.holds(box, imap.SENT, write.email.message_id)
            return Accepted() if found else TryLater("not_in_sent")

        return isinstance(await _attempt("IMAP", look), Accepted)


async def check(settings: Settings, service: Service) -> None:
    """Log in and out again. Raises Problem with the cause."""

    def log_in() -> Attempt:
        with imap.connected(settings) if service == "IMAP" else smtp.connected(settings):
            return Accepted()

    match await _attempt(service, log_in):
        case Failed(advice=advice):
            raise Problem(advice)
        case TryLater(why):
            text = _("I cannot reach the {service} server ({cause}). Check its address and port.")
            raise Problem(text.format(service=service, cause=why))


async def _attempt(service: Service, work: Callable[[], Attempt]) -> Attempt:
    try:
        return await asyncio.to_thread(work)
    except (OSError, imaplib.IMAP4.error, ImapToolsError) as error:
        return _classify(service, error)


def _classify(service: Service, error: Exception) -> TryLater | Failed:
    passing = (
        isinstance(error, imaplib.IMAP4.abort)
        or getattr(error, "smtp_code", 500) < 500
        or "[UNAVAILABLE]" in str(error)
    )
    if passing:
        return TryLater(type(error).__name__)
    if isinstance(error, smtplib.SMTPAuthenticationError | MailboxLoginError):
        advice = _(
            "The {service} server refused my login. Many providers need an app password; "
            "enter it with `ivy setup mail`."
        )
        return Failed("login", advice.format(service=service))
    no_tls = isinstance(error, smtplib.SMTPNotSupportedError | ssl.SSLCertVerificationError)
    if no_tls or "TLS not supported" in str(error):
        advice = _(
            "The {service} server offers no encryption that I can verify, so I did not send it "
            "your password. Check its address with `ivy setup mail`."
        )
        return Failed("tls", advice.format(service=service))
    if isinstance(error, OSError):
        return TryLater(type(error).__name__)
    advice = _("The {service} server refused my request. Is the mailbox full?")
    return Failed("refused", advice.format(service=service))
