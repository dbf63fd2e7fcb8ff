"""From a file into memory: read and checked whole, then stored in short transactions."""

import re
import time
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from sqlalchemy import select

from bot.memory import entries
from bot.memory.entries import Draft
from bot.memory.forgetting.ledger import Hashes
from bot.memory.importing import messages, notes
from bot.memory.kinds import EntryState
from bot.memory.search import index
from bot.system import instance
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables.search import passages
from config.text import decoded, is_binary
from guard import secrets
from guard.payloads import fingerprint

MEGABYTES_OF_MESSAGES = 100
MEGABYTES_OF_NOTES = 2

_JSON = (".jsonl", ".ndjson", ".json")
_MARKDOWN = (".md", ".markdown")
_OPENS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*["\']')
_LONGEST_PAUSE = 0.1
_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)

Report = Callable[[int, int], None]
"""Told how many are done, and of how many."""
Item = TypeVar("Item", Draft, index.Imported)


@dataclass(frozen=True)
class Count:
    found: int
    new: int
    forgotten: int = 0
    """Left out, since the owner has had them forgotten."""


def take_in(core: Core, path: Path, report: Report) -> Count:
    text, suffix = _text_of(path), path.suffix.lower()
    if suffix in _JSON or (suffix not in _MARKDOWN and _OPENS_AS_JSON.match(text)):
        said = messages.read(text, core.settings.timezone)
        stream = _stream(core, said) if said else ""
        return _store(
            core, said, lambda tx, some: index.add_imported(tx, stream, some), 100, report
        )
    _check_size(len(text.encode()), MEGABYTES_OF_NOTES)
    return _store(core, notes.read(text), _keep, 25, report)


def _text_of(path: Path) -> str:
    try:
        _check_size(path.stat().st_size, MEGABYTES_OF_MESSAGES)
        with path.open("rb") as file:
            content = file.read(MEGABYTES_OF_MESSAGES * 10**6 + 1)  # A pipe has no size.
    except OSError as error:
        words = _("I cannot read it ({cause}). Name one file of notes or messages.")
        raise UserError(words.format(cause=error.strerror)) from error
    _check_size(len(content), MEGABYTES_OF_MESSAGES)
    if is_binary(content):
        raise UserError(_("It is not text. Save it as Markdown or JSON Lines."))
    text = decoded(content).replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)  # Or an accent would split its word in two.


def _check_size(size: int, megabytes: int) -> None:
    if size > megabytes * 10**6:
        words = _("It is larger than the {limit} MB that I import at once. Split it.")
        raise UserError(words.format(limit=megabytes))


def _stream(core: Core, said: Sequence[index.Imported]) -> str:
    """Identify a conversation by its opening, so that a longer export adds only its end.

    One that opens alike and then gives an id to other words is another conversation.
    """
    texts = {message.id: message.text for message in said}
    stream = fingerprint([said[0].id, said[0].speaker, said[0].text])[:16]
    with core.read() as tx:
        while True:
            known = tx.rows(select(passages).filter_by(stream=f"import:{stream}"))
            pairs = ((row.text, texts.get(row.imported_id or "", row.text)) for row in known)
            if all(old == new or secrets.HIDDEN in old for old, new in pairs):
                return stream
            stream = fingerprint(stream)[:16]


def _keep(tx: Tx, drafts: Sequence[Draft]) -> int:
    new = 0
    for draft in drafts:
        # An old file neither confirms an entry nor brings back one that was given up.
        twin = entries.twin(tx, replace(draft, at=_LONG_AGO))
        if not twin or (twin.state == EntryState.ACTIVE and draft.trust.outranks(twin.trust)):
            new += entries.keep(tx, draft, ()).is_new
    return new


def _store(
    core: Core,
    items: Sequence[Item],
    add: Callable[[Tx, Sequence[Item]], int],
    at_once: int,
    report: Report,
) -> Count:
    if not items:
        raise UserError(_("It holds no notes and no messages with text."))
    new, forgotten, ivy_runs = 0, 0, instance.address(core.home)
    for start in range(0, len(items), at_once):
        began = time.monotonic()
        with core.write() as tx:
            wanted = _not_forgotten(tx, some := items[start : start + at_once])
            new, forgotten = new + add(tx, wanted), forgotten + len(some) - len(wanted)
        report(min(start + at_once, len(items)), len(items))
        if ivy_runs:  # SQLite has no queue for its lock: without a pause she would never get it.
            time.sleep(min(time.monotonic() - began, _LONGEST_PAUSE))
    return Count(len(items), new, forgotten)


def _not_forgotten(tx: Tx, items: Sequence[Item]) -> Sequence[Item]:
    hashes = Hashes.read(tx.home)
    if not (gone := hashes.items()):
        return items

    def is_gone(item: Item) -> bool:
        """Another speaker's "Thanks" is another message."""
        text = f"{item.speaker} {item.text}" if isinstance(item, index.Imported) else item.text
        return hashes.of_item(secrets.redact(text, tx.settings)) in gone

    return [item for item in items if not is_gone(item)]
