"""Changing the owner's mailbox. Blocking: call it from a thread."""

import imaplib
from collections.abc import Sequence
from email.message import EmailMessage

from bot.features.mail import drafts
from bot.features.mail.imap import places
from bot.features.mail.imap.mailbox import INBOX, WHOLE, Account, Mail, Role, checked
from bot.features.mail.imap.replies import encoded_folder
from bot.features.mail.outgoing import Email
from bot.features.mail.writes import Place
from bot.memory.forgetting.writes import RemoveForgottenDraft
from config.errors import UserError
from config.i18n import _
from config.text import header_text


def holds(account: Account, role: Role, message_id: str) -> bool:
    if not (folder := account.folder(role)):
        return False
    account.open(folder)
    return bool(account.with_message_id(message_id))


def add_once(account: Account, role: Role, message: EmailMessage, message_id: str) -> None:
    if not holds(account, role, message_id):
        flags = r"(\Seen \Draft)" if role is Role.DRAFTS else r"(\Seen)"
        folder = encoded_folder(_folder(account, role))
        checked(account.client.append(folder, flags, "", message.as_bytes()))


def remove_draft(account: Account, email: Email) -> None:
    for uid in drafts.untouched_copies(account, email):
        _remove(account, _folder(account, Role.DRAFTS), uid)


def remove_forgotten_draft(account: Account, draft: RemoveForgottenDraft) -> None:
    """Raises UserError if a copy stays because the owner has worked on it."""
    if not (folder := account.folder(Role.DRAFTS)):
        return
    account.open(folder)
    for mail in account.fetch(account.with_message_id(draft.message_id, deleted_too=True), WHOLE):
        subject, body = header_text(mail.message.subject), mail.message.typed_text
        if draft.wording_of(draft.message_id, subject, body) == draft.wording:
            _remove(account, folder, mail.uid)
    if account.with_message_id(draft.message_id):
        text = _(
            "A draft that you had me forget was changed in your mail program, so I left it in "
            "Drafts. Delete it there."
        )
        raise UserError(text)


def mark_answered(account: Account, message_id: str) -> None:
    """By Message-ID, because the mail may have been filed while its reply waited."""
    for folder in account.everyday_folders():
        account.open(folder)
        if uids := account.with_message_id(message_id):
            account.open(folder, readonly=False)
            account.command("STORE", ",".join(map(str, uids)), "+FLAGS", "(\\Answered)")
            return


def flag(account: Account, mails: Sequence[Place], *, flagged: bool) -> None:
    untouched = places.untouched(account, mails)
    found = [untouched.get(place) or places.anywhere(account, place) for place in mails]
    if not all(found):
        raise _moved()
    change = "+FLAGS" if flagged else "-FLAGS"
    _for_all(account, list(filter(None, found)), "STORE", change, "(\\Flagged)")


def archive(account: Account, mails: Sequence[Place]) -> None:
    _move_all(account, mails, _archive(account))


def unarchive(account: Account, mails: Sequence[Place]) -> None:
    """Move mails back to the inbox, the only folder that Ivy archives from."""
    source = _archive(account)
    archived, back = (places.by_arrival(account, mails, folder) for folder in (source, INBOX))
    going: list[Mail] = []
    left_over: list[Mail] = []
    for place in mails:
        if place in archived and place not in back:
            going.append(archived[place])
            continue
        is_back = bool(places.in_its_folder(account, place))
        copies = places.copies(account, place, source, deleted_too=is_back)
        if not (is_back or copies):
            raise _moved()
        (left_over if is_back else going).extend(copies[-1:])
    if source == account.folder(Role.ALL):  # Nothing leaves Gmail's All Mail.
        _for_all(account, going, "COPY", INBOX)
        return
    _move(account, going, INBOX, copied=left_over)


def delete(account: Account, mails: Sequence[Place], trash: str | None) -> None:
    if trash:
        _move_all(account, mails, trash)
        return
    # Also what an earlier try has only marked.
    found = {place: places.in_its_folder(account, place, deleted_too=True) for place in mails}
    missing = [place for place, mail in found.items() if not mail]
    # Without a fingerprint, finding it nowhere does not show that it is deleted.
    if any(not place.fingerprint or places.anywhere(account, place) for place in missing):
        raise _moved()
    for mail in filter(None, found.values()):
        _remove(account, mail.folder, mail.uid)


def _move_all(account: Account, mails: Sequence[Place], target: str) -> None:
    """Moves none unless each is where it was, or at the target by an earlier try or the owner."""
    untouched = places.untouched(account, mails)
    going: list[Mail] = []
    left_over: list[Mail] = []
    for place in mails:
        mail = untouched.get(place) or places.in_its_folder(account, place)
        copied = not (mail and account.can_move) and bool(places.copies(account, place, target))
        if not (mail or copied):
            raise _moved()
        # Without MOVE, a try that broke off may have left the original marked as deleted.
        if not (mail or account.can_move):
            mail = places.in_its_folder(account, place, deleted_too=True)
        if mail and mail.folder != target:
            (left_over if copied else going).append(mail)
    _move(account, going, target, copied=left_over)


def _for_all(account: Account, mails: Sequence[Mail], command: str, *arguments: str) -> None:
    """Send one command for all the mails of each folder."""
    for folder in dict.fromkeys(mail.folder for mail in mails):
        account.open(folder, readonly=False)
        uids = ",".join(str(mail.uid) for mail in mails if mail.folder == folder)
        account.command(command, uids, *arguments)


def _move(account: Account, mails: list[Mail], folder: str, *, copied: Sequence[Mail]) -> None:
    """`copied` are originals that an earlier try without MOVE has left behind."""
    command = "MOVE" if account.can_move else "COPY"
    _for_all(account, mails, command, encoded_folder(folder))
    for mail in () if account.can_move else (*mails, *copied):
        _remove(account, mail.folder, mail.uid)


def _remove(account: Account, folder: str, uid: int) -> None:
    account.open(folder, readonly=False)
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
    return (
        account.folder(Role.ARCHIVE) or account.folder(Role.ALL) or _folder(account, Role.ARCHIVE)
    )


def _folder(account: Account, role: Role) -> str:
    if folder := account.folder(role):
        return folder
    checked(account.client.create(role.title()))
    del account.folders
    return role.title()


def _moved() -> UserError:
    return UserError(_("That mail is no longer where it was. Ask me to look for it again."))
