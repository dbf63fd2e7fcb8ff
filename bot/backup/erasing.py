"""Repeating in a backup the forgettings that came after it. It keeps its name, time and schema."""

import shutil
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, inspect, select

from bot.backup import archive, loading, making, rows
from bot.backup.archive import DATABASE, BackupFiles, Manifest
from bot.backup.loading import LiveData, OfflineCore
from bot.memory.forgetting import catalogue, erasure
from bot.memory.forgetting.ledger import Hashes, Matcher
from bot.memory.forgetting.words import Phrase
from bot.memory.search import index
from bot.readers.plain import rewritten
from bot.system import scratch
from config import database, tables
from config.core import Tx
from config.errors import UserError
from config.home import IDENTITY_FILES, Home
from config.i18n import _
from config.tables.base import metadata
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
class NewerForgettings:
    """The forgettings that a backup has not seen."""

    refs: set[str]
    unhashed: set[str]
    """Those of `refs` that were forgotten without hashes, or whose hashes are lost."""
    hashed: list[int]
    """Their positions in the list of hashes."""
    matcher: Matcher


def forgettings_after(
    backup: Connection, instance: str | None, listed: Iterable[Collection[str]], hashes: Hashes
) -> NewerForgettings:
    gone: set[str] = set()
    if inspect(backup).has_table(forgettings.name):
        gone = gone.union(*backup.scalars(select(forgettings.c.refs)))
    refs = {ref for each in listed if not gone.issuperset(each) for ref in each}
    positions = [
        position
        for position, each in enumerate(hashes.forgettings)
        if instance in (None, each.instance) and not gone.issuperset(each.refs)
    ]
    hashed = [hashes.forgettings[position] for position in positions]
    unhashed = refs.difference(*(each.refs for each in hashed))
    return NewerForgettings(refs, unhashed, positions, Matcher(hashes, hashed))


def from_database(
    tx: Tx, forgotten: NewerForgettings, files: BackupFiles, present: LiveData
) -> None:
    """Erase the forgotten rows. `tx` is on the backup's database, with `files` as its home."""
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


def _only_in_backup(tx: Tx, matcher: Matcher, present: LiveData) -> Iterator[str]:
    """Yield rows with the words that no card could show, being removed or reworded by then."""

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
    """Remove the forgotten sentences that `own` lacks. True if one stays."""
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


def clean_backup(
    core: OfflineCore, file: Path, listed: Sequence[Collection[str]], hashes: Hashes
) -> tuple[Manifest, list[int], list[str]]:
    """Rewrite a backup without what was forgotten.

    Returns its manifest, `NewerForgettings.hashed`, and the files that `from_files` had to leave.
    """
    manifest = archive.verify(file)
    with scratch.folder(core.home.data) as folder:
        files, saved = BackupFiles(file, manifest, folder / "home"), folder / "as-saved.db"
        with zipfile.ZipFile(file) as packed:
            archive.extract(packed, DATABASE, saved)
        with database.sqlite_file(saved) as engine, engine.connect() as copy:
            later = forgettings_after(copy, manifest.instance, listed, hashes)
        changed = bool(later.refs and manifest.revision) and _erase_rows(core, files, later, saved)
        holding = from_files(files, later.matcher, core.home)
        if changed or files.manifest != manifest:
            _replace(files, saved if changed else None)
    return files.manifest, later.hashed, holding


def clean_files(
    core: OfflineCore, file: Path, manifest: Manifest, matcher: Matcher, names: Collection[str]
) -> list[str]:
    """Clean only these files, after the owner has edited theirs. Returns as `from_files` does."""
    with scratch.folder(core.home.data) as folder:
        files = BackupFiles(file, manifest, folder / "home")
        holding = from_files(files, matcher, core.home, names)
        if files.manifest != manifest:
            archive.verify(file)
            _replace(files, None)
    return holding


def _replace(files: BackupFiles, saved: Path | None) -> None:
    with scratch.folder(files.file.parent) as beside:
        files.pack(draft := beside / "backup", saved)
        if files.file.exists():  # Otherwise it was rotated out or deleted meanwhile.
            draft.replace(files.file)


def _erase_rows(
    core: OfflineCore, files: BackupFiles, later: NewerForgettings, saved: Path
) -> bool:
    """Erase the rows in a migrated copy, and repeat its changes in `saved`. True if there are any.

    Forgetting knows only today's tables, and a rollback needs the backup's own.
    """
    if files.manifest.revision not in database.revisions():
        raise UserError(_("A newer Ivy made it."))
    after = loading.stage(files.file, files.manifest, saved.parent, core)
    before = shutil.copyfile(after, saved.with_name("before.db"))
    with loading.editing(core, after, files.home) as (tx, present):
        from_database(tx, later, files, present)
    with database.sqlite_file(saved) as engine:
        with engine.connect() as copy:
            copy.exec_driver_sql("PRAGMA foreign_keys=OFF")  # The copy has followed them.
            for name, path in (("old", before), ("new", after)):
                copy.exec_driver_sql(f"ATTACH ? AS {name}_rows", (str(path),))
            with core.tx(copy).as_owner():
                count = _repeat_differences(copy)
            for name in ("old", "new"):
                copy.exec_driver_sql(f"DETACH {name}_rows")
            making.purge_index(copy)
            files.manifest.rows = rows.counts(copy)
        if count:
            database.rewrite(engine)
    return bool(count)


def _repeat_differences(saved: Connection) -> int:
    """Delete and update as was done between `old_rows` and `new_rows`. Counts the rows."""
    count, inspector = 0, inspect(saved)
    for name in inspector.get_table_names():
        if (table := metadata.tables.get(name)) is None or table is tables.marks:
            continue
        keys = [f'"{column.name}"' for column in table.primary_key]
        key, old, new = ", ".join(keys), f'old_rows."{name}"', f'new_rows."{name}"'
        gone = f"SELECT {key} FROM {old} EXCEPT SELECT {key} FROM {new}"
        columns = [f'"{it["name"]}"' for it in inspector.get_columns(name) if it["name"] in table.c]
        both = f"{old} o JOIN {new} n USING ({key})"
        differing = " OR ".join(f"o.{it} IS NOT n.{it}" for it in columns)
        # A value that forgetting left alone stays as saved, even if a migration would change it.
        values = ", ".join(
            f"CASE WHEN o.{it} IS n.{it} THEN t.{it} ELSE n.{it} END" for it in columns
        )
        same_row = " AND ".join(f"o.{it} = t.{it}" for it in keys)
        for statement in (
            f'DELETE FROM main."{name}" WHERE ({key}) IN ({gone})',
            f'UPDATE main."{name}" AS t SET ({", ".join(columns)}) = '
            f"(SELECT {values} FROM {both} WHERE {same_row}) "
            f"WHERE ({key}) IN (SELECT {key} FROM {both} WHERE {differing})",
        ):
            count += saved.exec_driver_sql(statement).rowcount
    return count
