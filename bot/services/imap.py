"""The owner's mailbox. Blocking: call it from a thread."""

import imaplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.message import EmailMessage

from imap_tools import AND, BaseMailBox, Header, MailBox, MailBoxStartTls, MailBoxUnencrypted
from imap_tools.errors import ImapToolsError

from bot.services.connection import TIMEOUT_SECONDS, Server
from config.settings import Settings

DRAFTS, SENT = "\\Drafts", "\\Sent"

# For servers that do not flag their special folders. The first name is created if none exists.
_USUAL_NAMES = {
    DRAFTS: ("Drafts", "Draft", "Entwürfe"),
    SENT: ("Sent", "Sent Items", "Sent Messages", "Gesendet", "Gesendete Objekte"),
}


@contextmanager
def connected(settings: Settings) -> Iterator[BaseMailBox]:
    server = Server.of(settings, settings.mail_imap_url)
    tls = ssl.create_default_context()  # The library's default verifies nothing.
    box: BaseMailBox
    if server.implicit_tls:
        box = MailBox(server.host, server.port or 993, TIMEOUT_SECONDS, ssl_context=tls)
    elif server.is_loopback:
        box = MailBoxUnencrypted(server.host, server.port or 143, TIMEOUT_SECONDS)
    else:
        box = MailBoxStartTls(server.host, server.port or 143, TIMEOUT_SECONDS, ssl_context=tls)
    try:
        login = box.login if server.has_ascii_login else box.login_utf8
        yield login(server.user, server.password, None)
    finally:
        with suppress(OSError, imaplib.IMAP4.error, ImapToolsError):
            box.logout()


def holds(box: BaseMailBox, use: str, message_id: str) -> bool:
    return bool(_find(box, _folder(box, use), message_id))


def add_once(box: BaseMailBox, use: str, message: EmailMessage) -> None:
    folder = _folder(box, use)
    if not _find(box, folder, message["Message-ID"]):
        flags = ["\\Seen", "\\Draft"] if use == DRAFTS else ["\\Seen"]
        box.append(message.as_bytes(), folder, flag_set=flags)


def remove(box: BaseMailBox, use: str, message_id: str) -> None:
    for uid in _find(box, _folder(box, use), message_id):
        box.client.uid("STORE", uid, "+FLAGS", "(\\Deleted)")
        try:  # By UID, so that nothing else the owner has marked for deletion goes with it.
            box.client.uid("EXPUNGE", uid)
        except imaplib.IMAP4.error:
            box.expunge()


def _find(box: BaseMailBox, folder: str, message_id: str) -> list[str]:
    box.folder.set(folder)
    return box.uids(AND(header=Header("Message-ID", message_id)))


def _folder(box: BaseMailBox, use: str) -> str:
    folders = box.folder.list()
    for folder in folders:
        if use in folder.flags:
            return folder.name
    for name in _USUAL_NAMES[use]:
        for folder in folders:
            if folder.name.lower() in (name.lower(), f"inbox{folder.delim}{name}".lower()):
                return folder.name
    box.folder.create(_USUAL_NAMES[use][0])
    return _USUAL_NAMES[use][0]
