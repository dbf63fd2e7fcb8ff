"""Going back to a backup. All is prepared aside, and Ivy stays shut until all of it is in."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import select

from bot.backup import home_files, loading, settling
from bot.backup.loading import Place
from bot.memory.forgetting import erasure, ledger
from bot.memory.search import index
from config import database, instance, schema
from config.backup import archive, making, rows
from config.backup.archive import Manifest
from config.children import end_leftovers
from config.core import Tx
from config.errors import Problem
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
            raise Problem(text) from None
        end_leftovers(home, "worker-*")
        yield


def restore(home: Home, file: Path, now: datetime) -> Restored:
    place, wanted = Place.at(home, now), archive.verify(file)
    if wanted.revision and wanted.revision not in database.revisions():
        raise archive.too_new(file)
    try:
        with alone(home), making.scratch(home.data) as scratch:
            return _restore(place, file, wanted, scratch)
    except (OSError, sqlite3.Error) as error:
        text = _("The restore broke off: {cause}. Check space and permissions, and repeat it.")
        raise Problem(text.format(cause=error)) from error


def _restore(place: Place, file: Path, wanted: Manifest, scratch: Path) -> Restored:
    home = place.home
    staged = loading.stage(file, wanted, scratch, place)
    before, present = _save_present(place)
    home_files.unpack(file, wanted, present, scratch / "home")
    ledger.read(home, wanted.instance)  # A damaged one has to show before anything is touched.

    schema.note_restoring(home, file)
    untouched = home_files.put_back(home, scratch / "home", wanted, present, file)
    place = Place.at(home, place.now)
    with database.sqlite_file(staged) as engine, database.explained(engine):
        with database.writing(engine) as connection:
            report = _bring_to_the_present(place.tx(connection), wanted, present, untouched)
        database.rewrite(engine)
    with database.connected(home, place.settings) as engine, database.explained(engine):
        loading.install(staged, engine, place)
    schema.note_restoring(home, None)
    return Restored(report, before)


def _save_present(place: Place) -> tuple[Path, Manifest]:
    try:
        saved, present = place.back_up("before-restore")
    except making.DamagedDatabase:
        kept = making.new_file(place.home, place.settings, "damaged", place.now).with_suffix("")
        kept.mkdir(mode=0o700, exist_ok=True)
        with database.connected(place.home, place.settings) as engine:
            files = [f"{engine.url.database}{ending}" for ending in ("", "-wal", "-shm")]
        for path in filter(os.path.exists, files):
            shutil.move(path, kept)
        return place.back_up("before-restore")
    if present.instance and "forgettings" in present.rows:
        with database.connected(place.home, place.settings) as engine, engine.connect() as live:
            ledger.note(place.home, present.instance, live.scalars(select(forgettings.c.refs)))
    return saved, present


def _bring_to_the_present(tx: Tx, wanted: Manifest, present: Manifest, untouched: list[str]) -> str:
    _skip_ids(tx, wanted, present)
    forgotten = _forget_again(tx, wanted)
    aside = settling.set_aside(tx, wanted.made_at)
    pause.begin(tx, "restore")
    audit.record(tx, "owner", "restored", "ivy")
    missing = home_files.missing_secrets(tx.home, wanted.withheld)
    lead = _("⏸ I am back at the backup of {when}, and paused until you send /resume.")
    heading = _("These may have happened since, so I set them aside. Ask again for what you need:")
    secrets = _("These secrets were not in the backup. Add them again: {names}")
    unsaved = _("I could not save these first, so I left them as they are: {names}")
    blocks = (
        lead.format(when=moment(tx.local(wanted.made_at))),
        "\n".join([heading, "", *(f"- {line}" for line in aside)]) if aside else "",
        _("Briefings that fell due since are skipped, and mail and feeds are watched from now."),
        forgotten,
        secrets.format(names=literal(", ".join(missing))) if missing else "",
        unsaved.format(names=literal(", ".join(untouched[:_MOST_NAMES]))) if untouched else "",
    )
    report = "\n\n".join(filter(None, blocks))
    # It may quote cards and reminders that were made from other people's words.
    message = Message(text=report, alone=True, outside=bool(aside or untouched))
    outbox.post(tx, f"restored:{tx.now.isoformat()}", Kind.REPLY, message)
    return report


def _skip_ids(tx: Tx, wanted: Manifest, present: Manifest) -> None:
    """Ids given out since stand in buttons, in Redis and in the ledger, and must not come back.

    The database that gave them out may be lost, so there is a gap beyond those that are known.
    """
    gap = _IDS_A_DAY * (1 + abs(tx.now - wanted.made_at).days)
    skipped = {
        name: max(max(last, wanted.last_ids.get(name, 0)) + gap, present.last_ids.get(name, 0))
        for name, last in rows.last_ids(tx.connection).items()
    }
    rows.set_last_ids(tx.connection, skipped)


def _forget_again(tx: Tx, wanted: Manifest) -> str:
    if (listed := ledger.read(tx.home, wanted.instance)) is None:
        return _(
            "This home has no ledger of what you had me forget after the backup. If there was "
            "anything, /forget it again."
        )
    gone = {ref for (refs,) in tx.rows(select(forgettings.c.refs)) for ref in refs}
    if not (later := [refs for refs in listed if not gone.issuperset(refs)]):
        return ""
    erasure.repeat(tx, {ref for refs in later for ref in refs})
    index.purge(tx)
    return _("What you had me forget since is forgotten again.")
