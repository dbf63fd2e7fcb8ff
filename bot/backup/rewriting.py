"""Writing one backup anew without what was forgotten. It keeps its name, time and schema."""

import shutil
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection, inspect

from bot.backup import archive, erasing, loading, making, rows
from bot.backup.archive import DATABASE, Manifest
from bot.backup.backup_files import BackupFiles
from bot.backup.loading import Place
from bot.backup.present import Present
from bot.memory.forgotten import Hashes, Matcher
from bot.system import scratch
from config import database, tables
from config.errors import UserError
from config.i18n import _
from config.tables.base import metadata


def clean(
    place: Place, file: Path, listed: Sequence[Collection[str]], hashes: Hashes
) -> tuple[Manifest, list[int], list[str]]:
    """Returns its manifest, the hashed forgettings that came after it, and its files that still
    hold a forgotten sentence because the owner's do."""
    manifest = archive.verify(file)
    with scratch.folder(place.home.data) as folder:
        files, saved = BackupFiles(file, manifest, folder / "home"), folder / "as-saved.db"
        with zipfile.ZipFile(file) as packed:
            archive.extract(packed, DATABASE, saved)
        with database.sqlite_file(saved) as engine, engine.connect() as copy:
            later = erasing.later(copy, manifest.instance, listed, hashes)
        changed = bool(later.refs and manifest.revision) and _erase_rows(place, files, later, saved)
        holding = erasing.from_files(files, later.matcher, place.home)
        if changed or files.manifest != manifest:
            _replace(files, saved if changed else None)
    return files.manifest, later.hashed, holding


def clean_files(
    place: Place, file: Path, manifest: Manifest, matcher: Matcher, names: Collection[str]
) -> list[str]:
    """Only these files, after the owner has edited their own. Returns those that still hold any."""
    with scratch.folder(place.home.data) as folder:
        files = BackupFiles(file, manifest, folder / "home")
        holding = erasing.from_files(files, matcher, place.home, names)
        if files.manifest != manifest:
            archive.verify(file)
            _replace(files, None)
    return holding


def _replace(files: BackupFiles, saved: Path | None) -> None:
    with scratch.folder(files.file.parent) as beside:
        files.pack(draft := beside / "backup", saved)
        if files.file.exists():  # Otherwise it was rotated out or deleted meanwhile.
            draft.replace(files.file)


def _erase_rows(place: Place, files: BackupFiles, later: erasing.Later, saved: Path) -> bool:
    """Forgetting knows only today's tables, and a rollback needs the backup's own.

    So a migrated copy forgets, and what that removed or changed is then done to `saved`.
    """
    if files.manifest.revision not in database.revisions():
        raise UserError(_("A newer Ivy made it."))
    after = loading.stage(files.file, files.manifest, saved.parent, place)
    before = shutil.copyfile(after, saved.with_name("before.db"))
    with (
        Present.at(place) as present,
        database.sqlite_file(after) as engine,
        database.writing(engine) as copy,
    ):
        erasing.from_database(replace(place.tx(copy), home=files.home), later, files, present)
    with database.sqlite_file(saved) as engine:
        with engine.connect() as copy:
            copy.exec_driver_sql("PRAGMA foreign_keys=OFF")  # The copy has followed them.
            for name, path in (("old", before), ("new", after)):
                copy.exec_driver_sql(f"ATTACH ? AS {name}_rows", (str(path),))
            with place.tx(copy).as_owner():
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
