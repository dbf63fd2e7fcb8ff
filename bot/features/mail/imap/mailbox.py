"""Folders and messages on the IMAP server. Blocking, and nothing here changes or marks mail."""

import imaplib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any

from bot.features.mail import ids
from bot.features.mail.imap import replies
from bot.features.mail.imap.replies import encoded_folder, quoted
from bot.readers.mail.message import MailMessage
from config.errors import UserError
from config.i18n import _
from guard.payloads import fingerprint

INBOX = "INBOX"
LARGEST_MB = 50
START_BYTES = 65_536
_UIDS_AT_ONCE = 500  # Servers limit the length of a command.
_FIRST_STRETCH = 1000

# What to fetch of a message. PEEK leaves it unread.
WHOLE = "BODY.PEEK[]"
START = f"BODY.PEEK[]<0.{START_BYTES}>"
HEADERS = "BODY.PEEK[HEADER]"
PEOPLE = "BODY.PEEK[HEADER.FIELDS (FROM TO CC BCC)]"

# The first Received is from the owner's own server, so a sender cannot repeat it.
_IDENTIFYING_HEADERS = ("Received", "From", "To", "Subject", "Date")
_BULK_HEADERS = ("List-Id", "List-Unsubscribe", "Precedence", "Auto-Submitted")
SUMMARY = f"BODY.PEEK[HEADER.FIELDS (Message-ID {' '.join(_IDENTIFYING_HEADERS + _BULK_HEADERS)})]"
"""Enough for a mail's id, time and `is_bulk`."""

Term = tuple[str, str]
"""A search key and its text, such as ("FROM", "ines")."""


class Role(StrEnum):
    DRAFTS = "drafts"
    SENT = "sent"
    ARCHIVE = "archive"
    TRASH = "trash"
    JUNK = "junk"
    ALL = "all"


# For servers that do not flag their special folders.
_USUAL_NAMES = {
    Role.DRAFTS: ("drafts", "draft", "entwürfe"),
    Role.SENT: ("sent", "sent items", "sent messages", "gesendet", "gesendete objekte"),
    Role.ARCHIVE: ("archive", "archives", "archiv"),
    Role.TRASH: ("trash", "deleted items", "deleted messages", "papierkorb", "gelöscht"),
    Role.JUNK: ("junk", "spam", "spamverdacht"),
}


@dataclass(frozen=True)
class Mail:
    folder: str
    role: Role | None
    """That of its folder."""
    uid: int
    flags: frozenset[str]
    """In lower case, without the backslash."""
    size: int
    received: datetime
    message: MailMessage

    @property
    def at(self) -> datetime:
        """A sender's clock may be ahead, and imported mail arrives long after it was written."""
        return min(self.received, self.message.date or self.received)

    @property
    def fingerprint(self) -> str:
        """The same in whichever folder the mail lies. It needs the headers."""
        headers = [self.message.header(name) for name in _IDENTIFYING_HEADERS]
        return fingerprint([self.message.message_id or str(self.received), headers, self.size])

    @property
    def id(self) -> str:
        return ids.make(_prefix(self.folder, self.role), self.received, self.fingerprint)


class Account:
    def __init__(self, client: imaplib.IMAP4, name: str) -> None:
        self.client = client
        self.name = name
        """A hash of server and user."""
        self.validities: dict[str, int] = {}
        """The UIDVALIDITY of each folder that has been opened."""
        self._open, self._count = "", 0

    @cached_property
    def folders(self) -> list[replies.Folder]:
        listed = replies.folders(checked(self.client.list('""', "*")))
        return [each for each in listed if not each.attributes & {"noselect", "nonexistent"}]

    @cached_property
    def can_move(self) -> bool:
        return b"MOVE" in self.client.capability()[1][-1].upper().split()

    def folder(self, role: Role) -> str | None:
        flagged = (each.name for each in self.folders if role in each.attributes)
        named = (
            folder.name
            for name in _USUAL_NAMES.get(role, ())
            for folder in self.folders
            if folder.name.lower() in (name, f"inbox{folder.delimiter}{name}")
        )
        return next(flagged, None) or next(named, None)

    def has(self, folder: str) -> bool:
        return folder == INBOX or any(each.name == folder for each in self.folders)

    def everyday_folders(self) -> list[str]:
        """All but Drafts, Trash and Junk. On Gmail, All Mail stands for every label."""
        everything = self.folder(Role.ALL)
        rest = [everything] if everything else [folder.name for folder in self.folders]
        aside = {self.folder(role) for role in (Role.DRAFTS, Role.TRASH, Role.JUNK)}
        names = dict.fromkeys([INBOX, self.folder(Role.SENT), *rest])
        return [name for name in names if name and name not in aside]

    def search_order(self) -> list[str]:
        """The folders in which to look for a mail that has moved, Ivy's own targets first."""
        first = map(self.folder, (Role.ARCHIVE, Role.ALL, Role.TRASH))
        last = map(self.folder, (Role.JUNK, Role.DRAFTS))
        return list(filter(None, dict.fromkeys([INBOX, *first, *self.everyday_folders(), *last])))

    def open(self, folder: str, *, readonly: bool = True) -> None:
        *_earlier, count = checked(self.client.select(encoded_folder(folder), readonly))
        _code, [*_earlier, validity] = self.client.response("UIDVALIDITY")
        if self.validities.setdefault(folder, int(validity or 0)) != int(validity or 0):
            raise imaplib.IMAP4.abort("renumbered")  # The UIDs found so far name other mail.
        self._open, self._count = folder, int(count)

    def numbering(self, folder: str) -> str:
        """Opens the folder. Its UIDs keep their meaning for as long as this stays the same."""
        self.open(folder)
        return f"{self.name}-{self.validities[folder]}"

    def status(self, folder: str, item: str) -> int:
        lines = checked(self.client.status(encoded_folder(folder), f"({item})"))
        return int(replies.status(lines)[item.encode()])

    def search(
        self, keys: str = "ALL", terms: Iterable[Term] = (), *, deleted_too: bool = False
    ) -> list[int]:
        """UIDs in the open folder, ascending."""
        plain, others = [keys] if deleted_too else [keys, "UNDELETED"], []
        for key, text in terms:
            if text.isascii() and text.isprintable():
                plain.append(f"{key} {quoted(text)}")
            else:
                others.append((key, text))
        if not others:
            return sorted(self._uids(*plain))
        found = []
        for key, text in others:  # These need a literal, and imaplib sends one per command.
            self.client.literal = text.encode(errors="replace")  # type: ignore[assignment]
            found.append(self._uids("CHARSET", "UTF-8", *plain, key))
        return sorted(set.intersection(*found))

    def with_message_id(self, message_id: str, *, deleted_too: bool = False) -> list[int]:
        return self.search(terms=[("HEADER Message-ID", message_id)], deleted_too=deleted_too)

    def search_backwards(
        self, keys: str, terms: Sequence[Term] = (), *, deleted_too: bool = False
    ) -> Iterator[list[int]]:
        """`search` in each of the `stretches`."""
        for stretch in self.stretches():
            yield self.search(f"{stretch} {keys}".strip(), terms, deleted_too=deleted_too)

    def stretches(self) -> Iterator[str]:
        """The open folder in growing ranges, newest first: a server may read every mail in one."""
        last, length = self._count, _FIRST_STRETCH
        while last > 0:
            first = max(1, last - length + 1)
            yield f"{first}:{last}"
            last, length = first - 1, length * 3

    def with_files(self, uids: Sequence[int]) -> set[int]:
        """Return those of these mails in the open folder that have attachments, loading none."""
        found = self._fetch(uids, "BODYSTRUCTURE").items()
        structures = {uid: items.get(b"BODYSTRUCTURE") for uid, items in found}
        return {uid for uid, each in structures.items() if each and replies.has_attachment(each)}

    def arrivals(self, uids: Sequence[int]) -> dict[int, datetime]:
        """Return when each of these mails in the open folder arrived."""
        found = self._fetch(uids, "INTERNALDATE").items()
        return {uid: replies.arrival(items) for uid, items in found if b"INTERNALDATE" in items}

    def arrived_at(self, *moments: datetime, deleted_too: bool = False) -> Iterator[list[int]]:
        """UIDs in the open folder of the mail that arrived in these minutes, by stretches."""
        # A server searches by the day, in a zone of its own.
        start, end = min(moments) - timedelta(days=1), max(moments) + timedelta(days=2)
        since = f"SINCE {start:%d-%b-%Y} " if start > ids.EPOCH else ""
        minutes = set(map(ids.minute_of, moments))
        for uids in self.search_backwards(f"{since}BEFORE {end:%d-%b-%Y}", deleted_too=deleted_too):
            yield [uid for uid, at in self.arrivals(uids).items() if ids.minute_of(at) in minutes]

    def fetch(self, uids: Sequence[int], part: str) -> list[Mail]:
        """From the open folder, by ascending UID."""
        role = None if self._open == INBOX else self._role(self._open)
        found = self._fetch(uids, f"FLAGS INTERNALDATE RFC822.SIZE {part}")
        return [
            Mail(
                folder=self._open,
                role=role,
                uid=uid,
                flags=replies.flags(items.get(b"FLAGS", ())),
                size=items.get(b"RFC822.SIZE", 0),
                received=replies.arrival(items),
                message=MailMessage(content, cut=len(content) == START_BYTES),
            )
            for uid, items in sorted(found.items())
            if (content := replies.content(items)) is not None
        ]

    def whole(self, mail: Mail) -> Mail:
        """Return all of a mail whose `START` came from the open folder.

        Its text may follow a large picture. One over `LARGEST_MB`, or gone, stays as it is.
        """
        if not START_BYTES < mail.size <= LARGEST_MB * 10**6:
            return mail
        return next(iter(self.fetch([mail.uid], WHOLE)), mail)

    def get(self, mail_id: str, part: str = WHOLE) -> Mail:
        """The mail with that id, wherever it lies now. Raises UserError."""
        if not (found := self.get_all([mail_id]).get(mail_id)):
            raise _no_such_mail()
        return found if part == HEADERS else self._load(found, part)

    def get_all(self, mail_ids: Sequence[str]) -> dict[str, Mail]:
        """The headers of the mails with these ids. An id that names none, or two, is left out."""
        parsed = {mail_id: each for mail_id in mail_ids if (each := ids.parse(mail_id))}
        names = (INBOX, *(each.name for each in self.folders))
        found: dict[ids.ParsedId, Mail | None] = {}
        for prefix in dict.fromkeys(each.prefix for each in parsed.values()):
            listed_in = [name for name in names if _prefix(name, self._role(name)) == prefix]
            wanted = {each for each in parsed.values() if each.prefix == prefix}
            for folder in dict.fromkeys([*listed_in, *self.search_order()]):
                if missing := wanted - found.keys():
                    found |= self._look_in(folder, missing)
        return {mail_id: mail for mail_id, each in parsed.items() if (mail := found.get(each))}

    def command(self, name: str, *arguments: str) -> list[Any]:
        return checked(self.client.uid(name, *arguments))

    def _fetch(self, uids: Sequence[int], items: str) -> dict[int, replies.Items]:
        found: dict[int, replies.Items] = {}
        for first in range(0, len(uids), _UIDS_AT_ONCE):
            some = ",".join(map(str, uids[first : first + _UIDS_AT_ONCE]))
            found |= replies.fetched(self.command("FETCH", some, f"(UID {items})"))
        return {uid: found[uid] for uid in uids if uid in found}

    def _look_in(self, folder: str, wanted: set[ids.ParsedId]) -> dict[ids.ParsedId, Mail | None]:
        """Those of the mails that lie in `folder`. None for an id that fits different mails."""
        if folder != self._open:  # Opening a large folder takes longer than the search.
            self.open(folder)
        found: dict[ids.ParsedId, Mail | None] = {}
        for uids in self.arrived_at(*(each.arrival for each in wanted)):
            fitting = defaultdict(list)
            for mail in self.fetch(uids, HEADERS):
                fitting[ids.minute_of(mail.received), ids.checksum(mail.fingerprint)].append(mail)
            for each in wanted - found.keys():
                if mails := fitting[ids.minute_of(each.arrival), each.checksum]:
                    found[each] = mails[-1] if len({m.fingerprint for m in mails}) == 1 else None
            if len(found) == len(wanted):
                break
        return found

    def _load(self, stored: Mail, part: str) -> Mail:
        if part == WHOLE and stored.size > LARGEST_MB * 10**6:
            text = _("That mail is larger than {limit} MB. Open it in your mail program.")
            raise UserError(text.format(limit=LARGEST_MB))
        for loaded in self.fetch([stored.uid], part):
            return loaded
        raise _no_such_mail()

    def _uids(self, *criteria: str) -> set[int]:
        lines = self.command("SEARCH", *criteria)
        return {int(uid) for line in lines if line for uid in line.split()}

    def _role(self, folder: str) -> Role | None:
        return next((role for role in Role if self.folder(role) == folder), None)


def checked(answer: tuple[str, list[Any]]) -> list[Any]:
    """Return the lines of a command's answer. Raises if the server refused the command."""
    status, lines = answer
    if status != "OK":
        raise imaplib.IMAP4.error(str(lines))
    return lines


def _prefix(folder: str, role: Role | None) -> str:
    if folder == INBOX:
        return ""
    return f"{role}-" if role else f"{zlib.crc32(folder.encode()) % 0x10000:x}-"


def _no_such_mail() -> UserError:
    return UserError(_("There is no mail with that id. Search for it again."))
