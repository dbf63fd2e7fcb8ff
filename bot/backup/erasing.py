"""Repeating, in a copy of a backup, the forgettings that came after it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, inspect, select

from bot.backup.backup_files import BackupFiles
from bot.backup.present import Present
from bot.memory.forgetting import catalogue, erasure
from bot.memory.forgetting.words import Phrase
from bot.memory.forgotten import Hashes, Matcher
from bot.memory.search import index
from bot.readers.rewriting import rewritten
from config.core import Tx
from config.home import IDENTITY_FILES, Home
from config.tables.memory import forgettings
from config.text import decoded, is_binary

# Copies of rows, which forgetting removes or writes afresh.
_DERIVED = ("memory/", "downloads/", erasure.PREVIOUS_PROFILE)
# A card names the files in these that hold the words. Agents, skills and routines stay whole.
_ON_THE_CARD = (*IDENTITY_FILES, "context/", "workspace/")
# In these a line can go without breaking the rest.
_PROSE = (".md", ".markdown", ".txt")
_LARGEST_FILE = 1_000_000
# A file goes only if the owner ticks it, not for mentioning a word.
_FILES = ("content", "file", "attachment")


@dataclass(frozen=True)
class Later:
    """The forgettings that a backup has not seen."""

    refs: set[str]
    unhashed: set[str]
    """Those of `refs` that were forgotten without hashes, or whose hashes are lost."""
    hashed: list[int]
    """Their places in the list of hashes."""
    matcher: Matcher


def later(
    backup: Connection, instance: str | None, listed: Iterable[Collection[str]], hashes: Hashes
) -> Later:
    gone: set[str] = set()
    if inspect(backup).has_table(forgettings.name):
        gone = gone.union(*backup.scalars(select(forgettings.c.refs)))
    refs = {ref for each in listed if not gone.issuperset(each) for ref in each}
    places = [
        place
        for place, each in enumerate(hashes.forgettings)
        if instance in (None, each.instance) and not gone.issuperset(each.refs)
    ]
    hashed = [hashes.forgettings[place] for place in places]
    unhashed = refs.difference(*(each.refs for each in hashed))
    return Later(refs, unhashed, places, Matcher(hashes, hashed))


def from_database(tx: Tx, forgotten: Later, files: BackupFiles, present: Present) -> None:
    """`tx` is on the backup's database, with `files` as its home."""
    if not forgotten.refs:
        return
    refs = set(forgotten.refs)
    if forgotten.matcher.has_words and present.instance == files.manifest.instance:
        unseen = _only_in_backup(tx, forgotten.matcher, present)
        refs.update(ref for ref in unseen if erasure.KEPT + ref not in forgotten.refs)
    for entry in catalogue.rows_of(tx, forgotten.unhashed, "memory", "text"):
        forgotten.matcher.add(" ".join(Phrase.of(entry.text).words))  # For the files.
    files.unpack(name for name in files.names() if name.startswith(_DERIVED))
    erasure.repeat(tx, refs)
    index.purge(tx)
    files.note_changes()


def _only_in_backup(tx: Tx, matcher: Matcher, present: Present) -> Iterator[str]:
    """Rows with the words that no card could show, as they had been removed or reworded by then."""

    def holding(kind: str, among: Collection[str] | None, tx: Tx) -> set[str]:
        key = catalogue.table_of(tx, kind).c.id
        batches = catalogue.batches(catalogue.ids(among or (), kind))
        wheres = [[key.in_(some)] for some in batches] if among else [[]]
        texts = (each for where in wheres for each in catalogue.texts(tx, kind, *where))
        return {ref for ref, text in texts if matcher.has_phrase(text)}

    for kind, record in catalogue.forgettable(tx).items():
        if kind not in _FILES and not record.file and (found := holding(kind, None, tx)):
            staying = present.read(partial(holding, kind, found))
            yield from () if staying is None else found - staying


def from_files(
    files: BackupFiles, matcher: Matcher, home: Home, only: Collection[str] | None = None
) -> list[str]:
    """Take out each forgotten sentence, unless the owner's own file still has it.

    Returns the files in which one stays for that reason.
    """
    if matcher.is_empty:
        return []
    names = [
        it for it in files.names() if it.startswith(_ON_THE_CARD) and it.lower().endswith(_PROSE)
    ]
    files.unpack(names := [name for name in names if only is None or name in only])
    holding = [it for it in names if _strip(files.home.path / it, matcher, home.path / it)]
    files.note_changes()
    return holding


def _strip(path: Path, matcher: Matcher, own: Path) -> bool:
    """True if a forgotten sentence stays."""
    lines, holds, text, owners = [], False, _text(path), _text(own)
    for line in text.splitlines(keepends=True):
        left = body = line.rstrip("\r\n")
        for part in matcher.parts_of(body):
            if part.strip() in owners:
                holds = True
            else:
                left = left.replace(part, "", 1).rstrip()
        if left == body or any(map(str.isalpha, left)):
            lines.append(left + line.removeprefix(body))
    if (stripped := "".join(lines)) != text:
        if stripped.strip():
            path.write_bytes(rewritten(stripped, path.read_bytes()))
        else:
            path.unlink()
    return holds


def _text(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
            return "" if is_binary(content := path.read_bytes()) else decoded(content)
    return ""
