"""Folders and messages on the IMAP server. Blocking, and nothing here changes or marks mail."""

import imaplib
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any

from imap_tools import BaseMailBox, FolderInfo

from bot.features.mail import ids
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

# In a BODYSTRUCTURE: a named or attached part, or one that is neither text nor a signature.
_SIGNATURE = re.compile(rb'\("application" "[\w-]+-signature" .*', re.IGNORECASE)
_FILE = re.compile(
    rb'\("attachment" |"(?:file)?name[*\d]*" '
    rb'|\("(?!text" "(?:plain|html)")\w+" "[\w.+-]+" (?:\(|NIL)',
    re.IGNORECASE,
)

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
    def __init__(self, box: BaseMailBox, name: str) -> None:
        self.box = box
        self.name = name
        """A hash of server and user."""
        self.validities: dict[str, int] = {}
        """The UIDVALIDITY of each folder that has been opened."""
        self._open, self._count = "", 0

    @cached_property
    def folders(self) -> list[FolderInfo]:
        unusable = {"\\noselect", "\\nonexistent"}
        return [f for f in self.box.folder.list() if unusable.isdisjoint(map(str.lower, f.flags))]

    @cached_property
    def can_move(self) -> bool:
        return b"MOVE" in self.box.client.capability()[1][-1].upper().split()

    def folder(self, role: Role) -> str | None:
        flagged = (f.name for f in self.folders if f"\\{role}" in map(str.lower, f.flags))
        named = (
            folder.name
            for name in _USUAL_NAMES.get(role, ())
            for folder in self.folders
            if folder.name.lower() in (name, f"inbox{folder.delim}{name}")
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
        _status, [*_earlier, count] = self.box.folder.set(folder, readonly)
        _code, [*_earlier, validity] = self.box.client.response("UIDVALIDITY")
        if self.validities.setdefault(folder, int(validity or 0)) != int(validity or 0):
            raise imaplib.IMAP4.abort("renumbered")  # The UIDs found so far name other mail.
        self._open, self._count = folder, int(count)

    def numbering(self, folder: str) -> str:
        """Opens the folder. Its UIDs keep their meaning for as long as this stays the same."""
        self.open(folder)
        return f"{self.name}-{self.validities[folder]}"

    def status(self, folder: str, item: str) -> int:
        return self.box.folder.status(folder, [item])[item]

    def search(
        self, keys: str = "ALL", terms: Iterable[Term] = (), *, deleted_too: bool = False
    ) -> list[int]:
        """UIDs in the open folder, ascending."""
        plain, others = [keys] if deleted_too else [keys, "UNDELETED"], []
        for key, text in terms:
            if text.isascii() and text.isprintable():
                escaped = re.sub(r'["\\]', r"\\\g<0>", text)
                plain.append(f'{key} "{escaped}"')
            else:
                others.append((key, text))
        if not others:
            return sorted(self._uids(*plain))
        found = []
        for key, text in others:  # These need a literal, and imaplib sends one per command.
            self.box.client.literal = text.encode(errors="replace")  # type: ignore[assignment]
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
        """Those of these mails in the open folder that have attachments, without loading any."""
        answer = self.command("FETCH", ",".join(map(str, uids)), "(UID BODYSTRUCTURE)")
        # A file's name may come as a literal, after which the line goes on.
        text = b"".join(
            each[0] if isinstance(each, tuple) else each + b"\n" for each in answer if each
        )
        lines = (line for line in text.splitlines() if _FILE.search(_SIGNATURE.sub(b"", line)))
        return {int(_item(line, r"UID (\d+)")) for line in lines}

    def arrivals(self, uids: Sequence[int]) -> dict[int, datetime]:
        """When each of these mails in the open folder arrived."""
        found = {}
        for first in range(0, len(uids), _UIDS_AT_ONCE):
            some = ",".join(map(str, uids[first : first + _UIDS_AT_ONCE]))
            for items in self.command("FETCH", some, "(UID INTERNALDATE)"):
                if isinstance(items, bytes) and b"INTERNALDATE" in items:
                    found[int(_item(items, r"UID (\d+)"))] = _arrival(items)
        return found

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
        if not uids:
            return []
        if len(uids) > _UIDS_AT_ONCE:
            uids = sorted(uids)
            return self.fetch(uids[:_UIDS_AT_ONCE], part) + self.fetch(uids[_UIDS_AT_ONCE:], part)
        items = f"(UID FLAGS INTERNALDATE RFC822.SIZE {part})"
        answer = self.command("FETCH", ",".join(map(str, uids)), items)
        role = None if self._open == INBOX else self._role(self._open)
        # Servers put the other items before or after the content.
        found = (
            self._stored(item[0] + (after if isinstance(after, bytes) else b""), item[1], role)
            for item, after in zip(answer, [*answer[1:], b""], strict=True)
            if isinstance(item, tuple)
        )
        return sorted(found, key=lambda stored: stored.uid)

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
        status, answer = self.box.client.uid(name, *arguments)
        if status != "OK":
            raise imaplib.IMAP4.error(f"{name}: {answer}")
        return answer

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

    def _stored(self, items: bytes, content: bytes, role: Role | None) -> Mail:
        return Mail(
            folder=self._open,
            role=role,
            uid=int(_item(items, r"UID (\d+)")),
            flags=frozenset(_item(items, r"FLAGS \((.*?)\)").lower().replace("\\", "").split()),
            size=int(_item(items, r"RFC822\.SIZE (\d+)") or 0),
            received=_arrival(items),
            message=MailMessage(content, cut=len(content) == START_BYTES),
        )


def _prefix(folder: str, role: Role | None) -> str:
    if folder == INBOX:
        return ""
    return f"{role}-" if role else f"{zlib.crc32(folder.encode()) % 0x10000:x}-"


def _item(items: bytes, pattern: str) -> str:
    found = re.search(pattern, items.decode(errors="replace"))
    return found[1].strip() if found else ""


def _arrival(items: bytes) -> datetime:
    text = _item(items, r'INTERNALDATE "(.*?)"')
    return datetime.strptime(text, "%d-%b-%Y %H:%M:%S %z").astimezone(UTC)


def _no_such_mail() -> UserError:
    return UserError(_("There is no mail with that id. Search for it again."))
