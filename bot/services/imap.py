"""Changing the owner's mailbox. Blocking: call it from a thread."""

import imaplib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.message import EmailMessage

from imap_tools.utils import encode_folder

from bot.mail.account import Account, Use
from config.errors import Problem
from config.i18n import _
from guard.writes.mail import Place


def holds(account: Account, use: Use, message_id: str) -> bool:
    return bool(_find(account, use, message_id))


def add_once(account: Account, use: Use, message: EmailMessage, message_id: str) -> None:
    if not holds(account, use, message_id):
        flags = ["\\Seen", "\\Draft"] if use is Use.DRAFTS else ["\\Seen"]
        account.box.append(message.as_bytes(), _folder(account, use), flag_set=flags)


def remove(account: Account, use: Use, message_id: str) -> None:
    for uid in _find(account, use, message_id):
        _expunge(account, uid)


def flag(account: Account, mails: Sequence[Place], *, flagged: bool) -> None:
    for mail in _visit(account, mails):
        if not account.search(f"UID {mail.uid}"):
            raise _moved()
        account.command("STORE", str(mail.uid), "+FLAGS" if flagged else "-FLAGS", "(\\Flagged)")


def archive(account: Account, mails: Sequence[Place]) -> None:
    target = _archive(account)
    for mail in _visit(account, mails):
        _move(account, mail.uid, target)


def unarchive(account: Account, mails: Sequence[Place]) -> None:
    source = _archive(account)
    for mail in mails:
        account.open(mail.folder)
        if any(uid >= mail.uid for uid in _copies(account, mail)):
            continue
        account.open(source, readonly=False)
        if not (uids := _copies(account, mail)):
            raise _moved()
        if source == account.folder(Use.ALL):  # Nothing leaves Gmail's All Mail.
            account.command("COPY", str(uids[-1]), encode_folder(mail.folder).decode())
        else:
            _move(account, uids[-1], mail.folder)


def delete(account: Account, mails: Sequence[Place], trash: str | None) -> None:
    for mail in _visit(account, mails):
        if trash:
            _move(account, mail.uid, trash)
        else:
            _expunge(account, mail.uid)


def _visit(account: Account, mails: Sequence[Place]) -> Iterator[Place]:
    """Opens each mail's folder. A UID names the same mail only while its validity lasts."""
    for folder, validity in {(mail.folder, mail.validity) for mail in mails}:
        if account.status(folder, "UIDVALIDITY") != validity:
            raise _moved()
    for mail in mails:
        account.open(mail.folder, readonly=False)
        yield mail


def _copies(account: Account, mail: Place) -> list[int]:
    if mail.message_id:
        return account.with_message_id(mail.message_id)
    return account.search(f"LARGER {max(0, mail.size - 1)} SMALLER {mail.size + 1}")


def _move(account: Account, uid: int, folder: str) -> None:
    if not account.search(f"UID {uid}"):  # An earlier try, or the owner, has moved it.
        return
    target = encode_folder(folder).decode()
    if b"MOVE" in account.box.client.capability()[1][-1].upper().split():
        account.command("MOVE", str(uid), target)
    else:
        account.command("COPY", str(uid), target)
        _expunge(account, uid)


def _expunge(account: Account, uid: int) -> None:
    account.command("STORE", str(uid), "+FLAGS", "(\\Deleted)")
    # Only by UID, so that nothing else that the owner has marked for deletion goes with it.
    with suppress(imaplib.IMAP4.error):
        account.command("EXPUNGE", str(uid))


def _find(account: Account, use: Use, message_id: str) -> list[int]:
    if not (folder := account.folder(use)):
        return []
    account.open(folder, readonly=False)
    return account.with_message_id(message_id)


def _archive(account: Account) -> str:
    return account.folder(Use.ARCHIVE) or account.folder(Use.ALL) or _folder(account, Use.ARCHIVE)


def _folder(account: Account, use: Use) -> str:
    if folder := account.folder(use):
        return folder
    account.box.folder.create(use.title())
    del account.folders
    return use.title()


def _moved() -> Problem:
    return Problem(_("That mail is no longer where it was. Ask me to look for it again."))
