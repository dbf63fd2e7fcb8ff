"""Reaching the owner's mail servers, and saying why that failed."""

import asyncio
import imaplib
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal, Self, TypeVar

from imapclient.exceptions import LoginError
from pydantic import AnyUrl

from bot.features.mail.imap.mailbox import Account
from bot.features.mail.imap.replies import quoted
from bot.system.addresses import is_loopback
from config.addresses import bare
from config.errors import UserError
from config.i18n import _
from config.settings import Settings, secret
from guard.credentials import Refused
from guard.outcomes import Failed, TryLater
from guard.payloads import fingerprint

TIMEOUT_SECONDS = 30
FAULTS = (OSError, imaplib.IMAP4.error)
_TLS_PORTS = (465, 993)  # Nothing else is spoken there, whatever the address says.
_BUSY = ("* BYE", "[UNAVAILABLE]", "[INUSE]", "Too many simultaneous connections")

# A search answers in one line, and the usual limit ends at 140,000 mails.
imaplib._MAXLINE = 20 * 2**20  # type: ignore[attr-defined]

Service = Literal["IMAP", "SMTP"]
T = TypeVar("T")


@dataclass(frozen=True)
class Server:
    host: str
    port: int | None
    implicit_tls: bool
    user: str
    password: str = field(repr=False)

    @classmethod
    def of(cls, settings: Settings, url: AnyUrl | None) -> Self:
        assert url
        assert url.host
        user = settings.mail_user or bare(settings.mail_address or "")
        password = secret(settings.mail_password)
        implicit_tls = url.scheme.endswith("s") or url.port in _TLS_PORTS
        return cls(url.host.strip("[]"), url.port, implicit_tls, user, password)

    @property
    def starts_tls(self) -> bool:
        return not (self.implicit_tls or is_loopback(self.host))

    @property
    def has_ascii_login(self) -> bool:
        """Python's mail clients can send other passwords only through SASL PLAIN."""
        return f"{self.user}{self.password}".isascii()


@contextmanager
def connected(settings: Settings) -> Iterator[Account]:
    """Blocking: call it from a thread."""
    server = Server.of(settings, settings.mail_imap_url)
    tls = ssl.create_default_context()  # The library's default verifies nothing.
    client = (
        imaplib.IMAP4_SSL(server.host, server.port or 993, ssl_context=tls, timeout=TIMEOUT_SECONDS)
        if server.implicit_tls
        else imaplib.IMAP4(server.host, server.port or 143, TIMEOUT_SECONDS)
    )
    try:
        if server.starts_tls:
            client.starttls(tls)
        _log_in(client, server)
        yield Account(client, fingerprint([server.host, server.port, server.user.lower()])[:16])
    finally:
        with suppress(*FAULTS):
            client.logout()


def _log_in(client: imaplib.IMAP4, server: Server) -> None:
    try:
        if server.has_ascii_login:
            client.login(quoted(server.user), server.password)  # It quotes only the password.
        else:
            client.authenticate("PLAIN", lambda _: f"\0{server.user}\0{server.password}".encode())
    except imaplib.IMAP4.abort:
        raise
    except imaplib.IMAP4.error as error:
        raise LoginError(*error.args) from error


async def look(settings: Settings, work: Callable[[Account], T]) -> T:
    """Run `work` on the mailbox, in a thread. Raises UserError with cause and fix."""
    if not settings.mail_imap_url:
        raise UserError(_("No mailbox is connected. Run `ivy setup mail`."))

    def run() -> T:
        with connected(settings) as account:
            return work(account)

    try:
        return await asyncio.to_thread(run)
    except FAULTS as error:
        raise as_problem("IMAP", classify("IMAP", error)) from error


def as_problem(service: Service, setback: TryLater | Failed) -> UserError:
    if isinstance(setback, Failed):
        refused = setback.why == "login"
        return Refused("mail", setback.advice) if refused else UserError(setback.advice)
    text = _("I cannot reach the {service} server ({cause}). Check its address and port.")
    return UserError(text.format(service=service, cause=setback.why))


def classify(service: Service, error: Exception) -> TryLater | Failed:
    if isinstance(error, ssl.SSLCertVerificationError) or "TLS not supported" in str(error):
        return unencrypted(service)  # imaplib reports the latter like a broken connection.
    code = getattr(error, "smtp_code", 500)
    busy = any(sign in str(error) for sign in _BUSY)
    if isinstance(error, imaplib.IMAP4.abort) or code < 500 or busy:
        return TryLater(type(error).__name__)
    if isinstance(error, LoginError):
        # After login a limit may be for good, such as that on a mail's size.
        return TryLater("limit") if "[LIMIT]" in str(error) else refused_login(service)
    if isinstance(error, OSError):
        return TryLater(type(error).__name__)
    advice = _("The {service} server refused my request. Is the mailbox full?")
    return Failed("refused", advice.format(service=service))


def refused_login(service: Service) -> Failed:
    advice = _(
        "The {service} server refused my login. Many providers need an app password; "
        "enter it with `ivy setup mail`."
    )
    return Failed("login", advice.format(service=service))


def unencrypted(service: Service) -> Failed:
    advice = _(
        "The {service} server offers no encryption that I can verify, so I did not send it "
        "your password. Check its address with `ivy setup mail`."
    )
    return Failed("tls", advice.format(service=service))
