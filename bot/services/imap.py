"""Changing the owner's mailbox. Blocking: call it from a thread."""

import imaplib
from collections.abc import Callable, Iterator, Sequence
from email.message import EmailMessage

from imap_tools.utils import encode_folder

from bot.mail import drafts
from bot.mail.account import Account, Use
from config.errors import Problem
from config.i18n import _
from guard.writes.mail import Email, Place


def holds(account: Account, use: Use, message_id: str) -> bool:
    if not (folder := account.folder(use)):
        return False
    account.open(folder)
    return bool(account.with_message_id(message_id))


def add_once(account: Account, use: Use, message: EmailMessage, message_id: str) -> None:
    if not holds(account, use, message_id):
        flags = ["\\Seen", "\\Draft"] if use is Use.DRAFTS else ["\\Seen"]
        account.box.append(message.as_bytes(), _folder(account, use), flag_set=flags)


def remove_draft(account: Account, email: Email) -> None:
    for uid in drafts.untouched_copies(account, email):
        account.open(_folder(account, Use.DRAFTS), readonly=False)
        _mark_deleted(account, uid)
        _expunge(account, uid)


def mark_answered(account: Account, message_id: str) -> None:
    """By Message-ID, because the mail may have been filed while its reply waited."""
    for folder in account.everyday_folders():
        account.open(folder)
        if uids := account.with_message_id(message_id):
            account.open(folder, readonly=False)
            account.command("STORE", ",".join(map(str, uids)), "+FLAGS", "(\\Answered)")
            return


def flag(account: Account, mails: Sequence[Place], *, flagged: bool) -> None:
    for mail in _visit(account, mails, is_done=lambda _mail: False):
        account.command("STORE", str(mail.uid), "+FLAGS" if flagged else "-FLAGS", "(\\Flagged)")


def archive(account: Account, mails: Sequence[Place]) -> None:
    _move_all(account, mails, _archive(account))


def unarchive(account: Account, mails: Sequence[Place]) -> None:
    source = _archive(account)
    for mail in mails:
        account.open(mail.folder)
        if any(uid >= mail.uid for uid in _copies(account, mail)):
            _expunge_marked_original(account, mail, source, mail.folder)
            continue
        account.open(source, readonly=False)
        if not (uids := _copies(account, mail)):
            raise _moved()
        if source == account.folder(Use.ALL):  # Nothing leaves Gmail's All Mail.
            account.command("COPY", str(uids[-1]), encode_folder(mail.folder).decode())
        else:
            _move(account, uids[-1], mail.folder)


def delete(account: Account, mails: Sequence[Place], trash: str | None) -> None:
    def is_nowhere(mail: Place) -> bool:
        return not any(_lies_in(account, mail, folder.name) for folder in account.folders)

    if trash:
        _move_all(account, mails, trash)
    else:
        for mail in _visit(account, mails, is_done=is_nowhere):
            _mark_deleted(account, mail.uid)
        for mail in mails:  # Also what an earlier try has only marked, and no search finds.
            account.open(mail.folder, readonly=False)
            _expunge(account, mail.uid)


def _move_all(account: Account, mails: Sequence[Place], target: str) -> None:
    gone = list(mails)
    for mail in _visit(account, mails, is_done=lambda mail: _lies_in(account, mail, target)):
        gone.remove(mail)
        copied = _is_copied(account, mail, mail.folder, target)
        account.open(mail.folder, readonly=False)
        _move(account, mail.uid, target, copied=copied)
    for mail in gone:
        _expunge_marked_original(account, mail, mail.folder, target)


def _expunge_marked_original(account: Account, mail: Place, source: str, target: str) -> None:
    """Finishes a move that broke off after COPY and STORE, on a server without MOVE."""
    if _is_copied(account, mail, source, target):
        account.open(source, readonly=False)
        for uid in _exact_copies(account, mail, deleted_too=True):
            _expunge(account, uid)  # It takes only what is marked.


def _visit(
    account: Account, mails: Sequence[Place], *, is_done: Callable[[Place], bool]
) -> Iterator[Place]:
    """Opens each mail's folder, once all of them are accounted for.

    One that is gone must be `is_done`: an earlier try, or the owner, has done the same to it.
    """
    for folder, validity in {(mail.folder, mail.validity) for mail in mails}:
        if account.status(folder, "UIDVALIDITY") != validity:  # Its UIDs now name other mail.
            raise _moved()
    present = []
    for mail in mails:
        account.open(mail.folder)
        if account.search(f"UID {mail.uid}"):
            present.append(mail)
        elif not is_done(mail):
            raise _moved()
    for mail in present:
        account.open(mail.folder, readonly=False)
        yield mail


def _lies_in(account: Account, mail: Place, folder: str) -> bool:
    account.open(folder)
    return bool(_copies(account, mail))


def _is_copied(account: Account, mail: Place, source: str, target: str) -> bool:
    """Stricter than `_lies_in`, because the original is deleted on the strength of it."""
    if source == target or not mail.message_id:
        return False
    account.open(target)
    return bool(_exact_copies(account, mail))


def _copies(account: Account, mail: Place) -> list[int]:
    if mail.message_id:
        return account.with_message_id(mail.message_id)
    return account.search(_its_size(mail))


def _exact_copies(account: Account, mail: Place, *, deleted_too: bool = False) -> list[int]:
    same_id = [("HEADER Message-ID", mail.message_id)]
    return account.search(_its_size(mail), same_id, deleted_too=deleted_too)


def _its_size(mail: Place) -> str:
    return f"LARGER {max(0, mail.size - 1)} SMALLER {mail.size + 1}"


def _move(account: Account, uid: int, folder: str, *, copied: bool = False) -> None:
    target = encode_folder(folder).decode()
    if b"MOVE" in account.box.client.capability()[1][-1].upper().split():
        account.command("MOVE", str(uid), target)
    else:
        if not copied:
            account.command("COPY", str(uid), target)
        _mark_deleted(account, uid)
        _expunge(account, uid)


def _mark_deleted(account: Account, uid: int) -> None:
    account.command("STORE", str(uid), "+FLAGS", "(\\Deleted)")


def _expunge(account: Account, uid: int) -> None:
    """Only by UID, so that nothing else that the owner has marked for deletion goes with it."""
    try:
        account.command("EXPUNGE", str(uid))
    except imaplib.IMAP4.abort:
        raise
    except imaplib.IMAP4.error:
        pass  # The server cannot do that, and the mark has to do.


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
