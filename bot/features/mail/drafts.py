"""What the owner has done to a draft in their own mail program. Blocking."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from email.utils import quote

from bot.agent.rewriting import LONGEST_TEXT
from bot.features.mail import query, search
from bot.features.mail.attachments import digest
from bot.features.mail.imap.mailbox import HEADERS, WHOLE, Account, Mail, Role
from bot.features.mail.outgoing import Email
from bot.features.mail.writes import SendMail
from bot.readers.mail.message import MailMessage
from config.addresses import bare, one_address
from config.i18n import _
from config.settings import Settings
from config.text import header_text
from guard import secrets
from guard.outcomes import Failed

_MOST_COMPARED = 500


@dataclass(frozen=True)
class History:
    saved: bool
    """The draft did reach the Drafts folder."""
    bookmark: str
    drafted_at: datetime
    own_ids: Collection[str]
    """Of all Ivy's drafts, none of which is a new version of another."""


def bookmark(account: Account) -> str:
    """The next UIDs of Drafts and Sent. What the owner does later comes after them."""
    marks = []
    for role in (Role.DRAFTS, Role.SENT):
        if folder := account.folder(role):
            next_uid = account.status(folder, "UIDNEXT")
            marks.append(f"{role}:{account.numbering(folder)}:{next_uid}")
    return " ".join(marks)


def objection(
    account: Account, write: SendMail, history: History, settings: Settings
) -> Failed | None:
    """Why the mail must not go out as approved, if there is a reason."""
    return _sent_since(account, write, history) or _changed_since(account, write, history, settings)


def untouched_copies(account: Account, email: Email) -> list[int]:
    """UIDs in Drafts that still read as `email`. Any other holds the owner's work."""
    if not (folder := account.folder(Role.DRAFTS)):
        return []
    account.open(folder)
    # Also what a removal had only marked when it broke off.
    copies = account.fetch(account.with_message_id(email.message_id, deleted_too=True), WHOLE)
    return [mail.uid for mail in copies if _is_same(_as_email(mail.message, email), email)]


def _sent_since(account: Account, write: SendMail, history: History) -> Failed | None:
    same, similar = _versions(account, Role.SENT, write.email, history)
    bodies = (mail.message.typed_text for uid in similar for mail in account.fetch([uid], WHOLE))
    if same or _words(write.email.body) in map(_words, bodies):
        advice = _("This mail is in your Sent folder already, so I did not send it again.")
        return Failed("sent_elsewhere", advice, final=True)
    if not (similar and (sent := account.folder(Role.SENT))):
        return None
    numbering = account.numbering(sent)
    if numbering == write.known_sent_numbering and similar[-1] <= write.known_sent:
        return None
    advice = _(
        "You have written to them since, with the same subject and another text, so I sent "
        "nothing. Send this one as well?"
    )
    again = write.model_copy(update={"known_sent": similar[-1], "known_sent_numbering": numbering})
    return Failed("written_since", advice, instead=again)


def _changed_since(
    account: Account, write: SendMail, history: History, settings: Settings
) -> Failed | None:
    email = write.email
    # Many programs save an edit under a new Message-ID, and some leave the old copy.
    same, similar = _versions(account, Role.DRAFTS, email, history)
    versions = account.fetch(sorted(same + similar)[-1:], WHOLE)
    if not versions:
        advice = _(
            "This draft is no longer in your Drafts folder, so I sent nothing. It was deleted, "
            "sent or rewritten in your mail program. Ask for a new draft if you still want it."
        )
        # The mail that the owner sent may have used up the draft; they want this one as well.
        missed = history.saved and not write.known_sent
        return Failed("draft_gone", advice, final=True) if missed else None
    changed = _as_email(versions[0].message, email)
    if _is_same(changed, email):
        return None
    if not changed or secrets.holds_secret(f"{changed.subject}\n{changed.body}", settings):
        advice = _(
            "You changed this draft in your mail program in a way that a card cannot show, "
            "so I sent nothing. Send it from there."
        )
        return Failed("draft_changed", advice, final=True)
    first_time = search.never_written_to(account, changed.recipients)
    advice = _("This draft was changed in your mail program, so I sent nothing. It now reads:")
    theirs = {"email": changed, "first_time": first_time, "original": write.original or email}
    return Failed("draft_changed", advice, instead=write.model_copy(update=theirs), by_owner=True)


def _versions(
    account: Account, role: Role, email: Email, history: History
) -> tuple[list[int], list[int]]:
    """Copies with the same Message-ID, and similar mail that the owner has put there since."""
    if not (folder := account.folder(role)):
        return [], []
    later = _added_since(account, role, folder, history)
    theirs = [mail for mail in later if mail.message.message_id not in history.own_ids]
    similar = [mail.uid for mail in theirs if _is_similar(email, mail)]
    return account.with_message_id(email.message_id), similar


def _added_since(account: Account, role: Role, folder: str, history: History) -> list[Mail]:
    """Opens the folder, and returns what has come into it since the draft was saved."""
    numbering = account.numbering(folder)
    if not history.bookmark:
        return []
    if mark := re.search(rf"{role}:{numbering}:(\d+)", history.bookmark):
        uids = [uid for uid in account.search(f"UID {mark[1]}:*") if uid >= int(mark[1])]
        return account.fetch(uids[-_MOST_COMPARED:], HEADERS)
    # The bookmark's UIDs may name other mail by now, so the time has to tell.
    uids = account.search(query.since(history.drafted_at))
    recent = account.fetch(uids[-_MOST_COMPARED:], HEADERS)
    return [mail for mail in recent if mail.received >= history.drafted_at.replace(microsecond=0)]


def _is_similar(email: Email, mail: Mail) -> bool:
    shared = _bare(email.recipients) & mail.message.addresses("To", "Cc")
    return bool(shared) and _words(header_text(mail.message.subject)) == _words(email.subject)


def _as_email(message: MailMessage, old: Email) -> Email | None:
    """None if a card could not show all of it."""
    known = {(each.name, each.sha256): each for each in old.attachments}
    attached = [(file.name, digest(file.content)) for file in message.files]
    try:
        to, cc = (
            tuple(one_address(_spelled(*person)) for person in message.people(header))
            for header in ("To", "Cc")
        )
    except ValueError:
        return None
    if not (
        to
        and message.message_id
        and message.has_plain_version
        and 0 < len(message.typed_text) <= LONGEST_TEXT
        and not message.people("Bcc", "Reply-To")
        and message.addresses("From") == _bare([old.sender or ""])
        and known.keys() >= set(attached)
    ):
        return None
    return Email(
        message_id=message.message_id,
        sender=old.sender,
        to=to,
        cc=cc,
        subject=header_text(message.subject),
        body=message.typed_text,
        references=old.references,
        attachments=tuple(known[each] for each in attached),
    )


def _spelled(name: str, address: str) -> str:
    return f'"{quote(name)}" <{address}>'


def _is_same(found: Email | None, email: Email) -> bool:
    return found is not None and _essence(found) == _essence(email)


def _words(text: str) -> list[str]:
    return text.replace("\0", "").split()


def _essence(email: Email) -> object:
    """Programs rewrap lines and respell names without the owner changing anything."""
    words = _words(email.subject), _words(email.body)
    files = [each.sha256 for each in email.attachments]
    return email.message_id, _bare(email.to), _bare(email.cc), words, files


def _bare(addresses: Collection[str]) -> set[str]:
    return {bare(each).lower() for each in addresses}
