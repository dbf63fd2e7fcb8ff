"""Making a backup. It blocks, so a running Ivy calls it in a thread."""

import io
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, Engine, inspect, select
from sqlalchemy.exc import DatabaseError

from bot.backup import archive, contents, rows
from bot.backup.archive import DATABASE, HOME, Listing, Manifest
from bot.system import backup_folder, ownership, scratch, versions
from config import database, env_file, mark_names
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings
from config.tables import marks
from config.tables.search import FULL_TEXT
from config.text import storable

_SECRET_MARKS = (mark_names.MEDIA_LINK_KEY,)  # Made anew when missing.
_SQLITE_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class DamagedDatabase(UserError):
    pass


def instance_of(connection: Connection) -> str | None:
    instance: str | None = connection.scalar(select(marks.c.value).filter_by(name="instance"))
    return instance


def existing(
    home: Home, settings: Settings, instance: str | None, occasion: str = "*"
) -> list[tuple[Path, Manifest]]:
    """Return the backups, newest first: those of `instance` if given, since folders are shared."""
    paths = sorted(backup_folder.path(home, settings).glob(f"{occasion}-*.zip"), reverse=True)
    found = [(path, manifest) for path in paths if (manifest := archive.peek(path))]
    own = [(path, its) for path, its in found if instance in (None, its.instance)]
    return sorted(own, key=lambda each: each[1].made_at, reverse=True)


def make(
    home: Home, settings: Settings, file: Path, now: datetime, *, secrets: bool = False
) -> Manifest:
    """Write a backup. The file gets its name only once it has been read back."""
    try:
        if file.exists() and not (file.is_file() and archive.peek(file)):
            text = _("{path} exists and is no backup, so I will not overwrite it. Name another.")
            raise UserError(text.format(path=file))
        if not file.parent.exists():
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            ownership.hand_over(file.parent, home.path)
        writable = home.data if os.access(home.data, os.W_OK) else file.parent
        with scratch.folder(writable) as near, scratch.folder(file.parent) as beside:
            scratch.tie(near, beside)
            with _readable(home, settings, near) as engine:
                manifest = _snapshot(engine, near / DATABASE, now, secrets)
            with archive.drafting(draft := beside / "backup", manifest) as packed:
                with (near / DATABASE).open("rb") as content:
                    manifest.checksums[DATABASE] = archive.add(packed, DATABASE, content)
                _add_home(partial(archive.add, packed), manifest, home, settings, near, secrets)
            draft.replace(file)
        ownership.hand_over(file, home.path)
    except OSError as error:
        text = _("I could not make the backup {path}: {cause}. Check space and permissions.")
        raise UserError(text.format(path=file, cause=error)) from error
    return manifest


def make_in_folder(
    home: Home, settings: Settings, occasion: str, now: datetime
) -> tuple[Path, Manifest]:
    """Make a backup in the backups' folder, named after the occasion and the time."""
    file = backup_folder.new_file(home, settings, occasion, now)
    return file, make(home, settings, file, now)


def listing(home: Home, settings: Settings, folder: Path) -> Listing:
    """Return what a backup would hold of the home folder. `folder` is for work in progress."""
    found = Listing(checksums={}, withheld=[], skipped=[])
    _add_home(lambda name, file, mode: archive.checksum(file), found, home, settings, folder, False)
    return found


@contextmanager
def _readable(home: Home, settings: Settings, folder: Path) -> Iterator[Engine]:
    """Open the database, or a copy if SQLite cannot make the `-shm` file that reading needs."""
    with database.connected(home, settings) as engine:
        file = Path(engine.url.database or "").resolve()
        read_only = engine.dialect.name == "sqlite" and not os.access(file.parent, os.W_OK)
        if not read_only or Path(f"{file}-shm").exists():
            yield engine
            return
    for ending in ("", "-wal"):
        if Path(f"{file}{ending}").exists():
            shutil.copyfile(f"{file}{ending}", folder / f"copy.db{ending}")
    with database.sqlite_file(folder / "copy.db") as engine:
        yield engine


def purge_index(connection: Connection) -> None:
    """Drop from a copy's full-text index the words of rows that were removed."""
    if inspect(connection).has_table(FULL_TEXT):
        connection.exec_driver_sql(f"INSERT INTO {FULL_TEXT} ({FULL_TEXT}) VALUES ('optimize')")


def _snapshot(engine: Engine, file: Path, now: datetime, secrets: bool) -> Manifest:
    try:
        revision, last_ids = rows.snapshot(engine, file)
        with database.sqlite_file(file) as copied, database.writing(copied) as copy:
            if (verdict := copy.exec_driver_sql("PRAGMA quick_check(1)").scalar()) != "ok":
                raise _damaged(verdict)
            if revision and not secrets:
                copy.execute(marks.delete().where(marks.c.name.in_(_SECRET_MARKS)))
            purge_index(copy)
            instance = revision and instance_of(copy)
            counts = rows.counts(copy)
    except DatabaseError as error:
        if getattr(error.orig, "sqlite_errorname", "").startswith(_SQLITE_DAMAGE):
            raise _damaged(error.orig) from error
        text = _("I could not copy the database: {cause}")
        raise UserError(text.format(cause=error.orig)) from error
    return Manifest(
        format=1,
        version=versions.number(),
        made_at=now,
        instance=instance,
        dialect=engine.dialect.name,
        revision=revision,
        rows=counts,
        last_ids=last_ids,
        checksums={},
        withheld=[],
        skipped=[],
    )


def _damaged(cause: object) -> DamagedDatabase:
    text = _("The database is damaged ({cause}). Go back to a backup with `ivy restore FILE`.")
    return DamagedDatabase(text.format(cause=cause))


def _add_home(
    add: Callable[[str, IO[bytes], int], str],
    manifest: Listing,
    home: Home,
    settings: Settings,
    folder: Path,
    secrets: bool,
) -> None:
    values = contents.variables(home)
    text = home.read(".env")
    if not secrets:  # Comments go too, since old keys linger in them.
        manifest.withheld += contents.secret_names(values)
        manifest.skipped += (f".env:{it.number}" for it in env_file.lines(home) if it.value is None)
        kept = {name: value for name, value in values.items() if name not in manifest.withheld}
        env_file.update(plain := Home(folder), kept)
        text = plain.read(".env")
    manifest.checksums[f"{HOME}.env"] = add(f"{HOME}.env", io.BytesIO(text.encode()), 0o600)

    def skip(path: Path) -> None:
        if path != home.env_file:
            manifest.skipped.append(storable(str(path.relative_to(home.path))))

    for path in contents.walk(home, settings, skip):
        name = str(path.relative_to(home.path))
        if name == ".env":
            continue
        if path.is_dir():
            manifest.checksums[f"{HOME}{name}/"] = ""
        elif not secrets and contents.holds_secrets(home, name):
            manifest.withheld.append(name)
        else:
            try:  # Only the opening: a failure to write must end the backup.
                content = path.open("rb")
            except FileNotFoundError:
                continue
            except OSError:
                skip(path)
                continue
            with content:
                mode = os.fstat(content.fileno()).st_mode
                manifest.checksums[HOME + name] = add(HOME + name, content, mode)
