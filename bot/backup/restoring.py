"""Going back to a backup. All is prepared aside, and Ivy stays shut until all of it is in."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from sqlalchemy import select

from bot.backup import (
    archive,
    carrying,
    erasing,
    home_files,
    loading,
    making,
    preview,
    rows,
    schema,
    settling,
)
from bot.backup.archive import Manifest
from bot.backup.backup_files import BackupFiles
from bot.backup.loading import Place
from bot.backup.present import Present
from bot.memory.forgetting import ledger
from bot.memory.forgotten import Hashes
from bot.system import backup_folder, instance, scratch
from bot.system.children import end_leftovers
from config import database
from config.core import Tx
from config.errors import UserError
from config.home import Home
from config.i18n import _, moment
from config.tables.memory import forgettings
from guard import audit, outbox, pause
from guard.payloads import Kind, Message
from guard.text import literal

_IDS_A_DAY = 1000
_MOST_NAMES = 20


@dataclass(frozen=True)
class Restored:
    report: str
    """Markdown, as the owner also gets it in chat."""
    state_before: Path


@dataclass(frozen=True)
class _Prepared:
    files: BackupFiles
    database: Path
    forgotten: str
    """What the owner is told of forgettings since the backup."""
    preview: str


@contextmanager
def alone(home: Home) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(instance.exclusive(home))
        except instance.AlreadyRunning:
            text = _(
                "Ivy is running. Stop it with Ctrl-C, or a service with `ivy service uninstall`. "
                "Repeat this command, then start it with `ivy` or `ivy service install`."
            )
            raise UserError(text) from None
        end_leftovers(home, "worker-*")
        yield


def restore(
    home: Home, file: Path, now: datetime, ask: Callable[[str], None] | None = None
) -> Restored:
    """`ask` is told what this undoes while nothing has changed yet, and raises to call it off."""
    place, wanted = Place.at(home, now), _verified(file)
    with _explained(), alone(home), scratch.folder(home.data) as folder:
        prepared = _prepare(place, file, wanted, folder)
        if ask:
            ask(prepared.preview)
        return _put_in(place, prepared)


def dry_run(home: Home, file: Path, now: datetime) -> str:
    """What a restore would undo. Ivy may be running."""
    place, wanted = Place.at(home, now), _verified(file)
    with _explained(), scratch.folder(home.data) as folder:
        return _prepare(place, file, wanted, folder).preview


def _verified(file: Path) -> Manifest:
    wanted = archive.verify(file)
    if wanted.revision and wanted.revision not in database.revisions():
        raise archive.too_new(file)
    return wanted


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        text = _("The restore broke off: {cause}. Check space and permissions, and repeat it.")
        raise UserError(text.format(cause=error)) from error


def _prepare(place: Place, file: Path, wanted: Manifest, folder: Path) -> _Prepared:
    """Touches nothing outside `folder`."""
    home, files = place.home, BackupFiles(file, wanted, folder / "home")
    staged = loading.stage(file, wanted, folder, place)
    files.unpack([".env"])
    with (
        Present.at(place) as present,
        database.sqlite_file(staged) as engine,
        database.explained(engine),
        database.writing(engine) as connection,
    ):
        tx = replace(place.tx(connection), home=files.home)
        _skip_ids(tx, wanted, present.last_ids())
        forgotten = _forget_again(tx, home, files, present)
        carrying.carry_over(tx, present, wanted)
        listed = making.listing(home, place.settings, folder)
        text = preview.describe(tx, present, files, listed)
    return _Prepared(files, staged, forgotten, "\n\n".join(filter(None, (text, forgotten))))


def _put_in(place: Place, prepared: _Prepared) -> Restored:
    home, files, staged = place.home, prepared.files, prepared.database
    before, saved = _save_present(place)
    changes = home_files.changes(home, files.manifest, saved)
    files.unpack(changes.written)

    schema.note_restoring(home, files.file)
    home_files.put_back(home, files.home.path, changes, files.file)
    place = Place.at(home, place.now)
    with database.sqlite_file(staged) as engine, database.explained(engine):
        with database.writing(engine) as connection:
            report = _bring_to_the_present(place.tx(connection), prepared, changes.in_the_way)
        database.rewrite(engine)
    with database.connected(home, place.settings) as engine, database.explained(engine):
        loading.install(staged, engine, place)
    schema.note_restoring(home, None)
    return Restored(report, before)


def _save_present(place: Place) -> tuple[Path, Manifest]:
    try:
        saved, present = place.back_up("before-restore")
    except making.DamagedDatabase:
        backup_folder.set_aside_damaged(place.home, place.settings, place.now)
        return place.back_up("before-restore")
    if present.instance and "forgettings" in present.rows:
        with database.connected(place.home, place.settings) as engine, engine.connect() as live:
            ledger.note(place.home, present.instance, live.scalars(select(forgettings.c.refs)))
    return saved, present


def _bring_to_the_present(tx: Tx, prepared: _Prepared, untouched: list[str]) -> str:
    wanted = prepared.files.manifest
    aside = settling.set_aside(tx, wanted.made_at)
    pause.begin(tx, "restore")
    audit.record(tx, "owner", "restored", "ivy")
    missing = home_files.missing_secrets(tx.home, wanted.withheld)
    lead = _("⏸ I am back at the backup of {when}, and paused until you send /resume.")
    heading = _("These may have happened since, so I set them aside. Ask again for what you need:")
    secrets = _("These secrets were not in the backup. Add them again: {names}")
    unsaved = _("These are unreadable or newer, so I left them as they are: {names}")
    blocks = (
        lead.format(when=moment(tx.local(wanted.made_at))),
        "\n".join([heading, "", *(f"- {line}" for line in aside)]) if aside else "",
        _("Briefings that fell due since are skipped, and mail and feeds are watched from now."),
        prepared.forgotten,
        secrets.format(names=literal(", ".join(missing))) if missing else "",
        unsaved.format(names=literal(", ".join(untouched[:_MOST_NAMES]))) if untouched else "",
    )
    report = "\n\n".join(filter(None, blocks))
    # It may quote cards and reminders that were made from other people's words.
    message = Message(text=report, alone=True, outside=bool(aside or untouched))
    outbox.post(tx, f"restored:{tx.now.isoformat()}", Kind.REPLY, message)
    return report


def _skip_ids(tx: Tx, wanted: Manifest, present: dict[str, int]) -> None:
    """Ids given out since stand in buttons, in Redis and in the ledger, and must not come back.

    The database that gave them out may be lost, so there is a gap beyond those that are known.
    """
    gap = _IDS_A_DAY * (1 + abs(tx.now - wanted.made_at).days)
    skipped = {
        name: max(max(last, wanted.last_ids.get(name, 0)) + gap, present.get(name, 0))
        for name, last in rows.last_ids(tx.connection).items()
    }
    rows.set_last_ids(tx.connection, skipped)


def _forget_again(tx: Tx, home: Home, files: BackupFiles, present: Present) -> str:
    its = files.manifest.instance
    listed, hashes = ledger.read(home, its), Hashes.read(home)
    if its and present.instance == its:
        listed = [*(listed or ()), *(row.refs for row in present.rows(forgettings, "refs"))]
    later = erasing.later(tx.connection, its, listed or (), hashes)
    erasing.from_database(tx, later, files, present)
    erasing.from_files(files, later.matcher, home)
    if listed is None:
        return _(
            "This home has no ledger of what you had me forget after the backup. If there was "
            "anything, /forget it again."
        )
    return _("What you had me forget since is forgotten again.") if later.refs else ""
