"""Folders and messages on the IMAP server. Blocking, and nothing here changes or marks mail."""

import imaplib
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from imap_tools import BaseMailBox, FolderInfo

from bot.mail.letter import Letter
from config.errors import Problem
from config.i18n import _

INBOX = "INBOX"
LARGEST_MB = 50
START_BYTES = 65_536

# What to fetch of a message. PEEK leaves it unread.
WHOLE = "BODY.PEEK[]"
START = f"BODY.PEEK[]<0.{START_BYTES}>"
HEADERS = "BODY.PEEK[HEADER]"
PEOPLE = "BODY.PEEK[HEADER.FIELDS (FROM TO CC BCC)]"

Term = tuple[str, str]
"""A search key and its text, such as ("FROM", "ines")."""


class Use(StrEnum):
    DRAFTS = "drafts"
    SENT = "sent"
    ARCHIVE = "archive"
    TRASH = "trash"
    JUNK = "junk"
    ALL = "all"


# For servers that do not flag their special folders.
_USUAL_NAMES = {
    Use.DRAFTS: ("drafts", "draft", "entwürfe"),
    Use.SENT: ("sent", "sent items", "sent messages", "gesendet", "gesendete objekte"),
    Use.ARCHIVE: ("archive", "archives", "archiv"),
    Use.TRASH: ("trash", "deleted items", "deleted messages", "papierkorb", "gelöscht"),
    Use.JUNK: ("junk", "spam", "spamverdacht"),
}


@dataclass(frozen=True)
class Stored:
    id: str
    folder: str
    uid: int
    flags: frozenset[str]
    """In lower case, without the backslash."""
    size: int
    received: datetime
    letter: Letter

    @property
    def at(self) -> datetime:
        """A sender's clock may be ahead, and imported mail arrives long after it was written."""
        return min(self.received, self.letter.date or self.received)


class Account:
    def __init__(self, box: BaseMailBox) -> None:
        self.box = box
        self._open = ""

    @cached_property
    def folders(self) -> list[FolderInfo]:
        unusable = {"\\noselect", "\\nonexistent"}
        return [f for f in self.box.folder.list() if unusable.isdisjoint(map(str.lower, f.flags))]

    def folder(self, use: Use) -> str | None:
        flagged = (f.name for f in self.folders if f"\\{use}" in map(str.lower, f.flags))
        named = (
            folder.name
            for name in _USUAL_NAMES.get(use, ())
            for folder in self.folders
            if folder.name.lower() in (name, f"inbox{folder.delim}{name}")
        )
        return next(flagged, None) or next(named, None)

    def everyday_folders(self) -> list[str]:
        """All but Drafts, Trash and Junk. On Gmail, All Mail stands for every label."""
        everything = self.folder(Use.ALL)
        rest = [everything] if everything else [folder.name for folder in self.folders]
        aside = {self.folder(use) for use in (Use.DRAFTS, Use.TRASH, Use.JUNK)}
        names = dict.fromkeys([INBOX, self.folder(Use.SENT), *rest])
        return [name for name in names if name and name not in aside]

    def open(self, folder: str, *, readonly: bool = True) -> int:
        """Returns the number of messages in it."""
        _status, [*_earlier, count] = self.box.folder.set(folder, readonly)
        self._open = folder
        return int(count)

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

    def fetch(self, uids: Sequence[int], part: str) -> list[Stored]:
        """From the open folder, by ascending UID."""
        if not uids:
            return []
        items = f"(UID FLAGS INTERNALDATE RFC822.SIZE {part})"
        answer = self.command("FETCH", ",".join(map(str, uids)), items)
        # Servers put the other items before or after the content.
        found = (
            self._stored(item[0] + (after if isinstance(after, bytes) else b""), item[1])
            for item, after in zip(answer, [*answer[1:], b""], strict=True)
            if isinstance(item, tuple)
        )
        return sorted(found, key=lambda stored: stored.uid)

    def get(self, mail_id: str, part: str = WHOLE) -> Stored:
        named = re.fullmatch(r"\[?([a-z0-9]+-)?([1-9][0-9]{0,9})\]?", mail_id.strip().lower())
        if named and int(named[2]) < 2**32:
            for folder in (INBOX, *(each.name for each in self.folders)):
                if self._prefix(folder) == (named[1] or ""):
                    self.open(folder)
                    for stored in self.fetch([int(named[2])], HEADERS):
                        return stored if part == HEADERS else self._load(stored, part)
        raise _no_such_mail()

    def command(self, name: str, *arguments: str) -> list[Any]:
        status, answer = self.box.client.uid(name, *arguments)
        if status != "OK":
            raise imaplib.IMAP4.error(f"{name}: {answer}")
        return answer

    def _load(self, stored: Stored, part: str) -> Stored:
        if part == WHOLE and stored.size > LARGEST_MB * 10**6:
            text = _("That mail is larger than {limit} MB. Open it in your mail program.")
            raise Problem(text.format(limit=LARGEST_MB))
        for loaded in self.fetch([stored.uid], part):
            return loaded
        raise _no_such_mail()

    def _uids(self, *criteria: str) -> set[int]:
        lines = self.command("SEARCH", *criteria)
        return {int(uid) for line in lines if line for uid in line.split()}

    def _prefix(self, folder: str) -> str:
        if folder == INBOX:
            return ""
        use = next((use for use in Use if self.folder(use) == folder), None)
        return f"{use}-" if use else f"{zlib.crc32(folder.encode()):x}-"

    def _stored(self, items: bytes, content: bytes) -> Stored:
        def item(pattern: str) -> str:
            found = re.search(pattern, items.decode(errors="replace"))
            return found[1].strip() if found else ""

        uid, arrival = int(item(r"UID (\d+)")), item(r'INTERNALDATE "(.*?)"')
        return Stored(
            id=f"{self._prefix(self._open)}{uid}",
            folder=self._open,
            uid=uid,
            flags=frozenset(item(r"FLAGS \((.*?)\)").lower().replace("\\", "").split()),
            size=int(item(r"RFC822\.SIZE (\d+)") or 0),
            received=datetime.strptime(arrival, "%d-%b-%Y %H:%M:%S %z").astimezone(UTC),
            letter=Letter(content),
        )


def _no_such_mail() -> Problem:
    return Problem(_("There is no mail with that id. It may have been moved; search for it again."))
