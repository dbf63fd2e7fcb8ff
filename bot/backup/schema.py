"""Checks at start: an older database is backed up and migrated, and a newer one is refused."""

import shlex
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, Engine

from bot.backup import making
from bot.system import instance
from config import database
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings

_RESTORING = "data/restoring"


def bring_up_to_date(engine: Engine, home: Home, settings: Settings, now: datetime) -> None:
    refuse_half_restored(home)
    with database.explained(engine), engine.connect() as connection:
        found = known_revision(connection, home, settings)
    if found == database.revisions()[-1]:
        return
    if found:
        if instance.address(home):
            raise UserError(_("An older Ivy is still running on this data. Stop it first."))
        _back_up(home, settings, now)
    with database.explained(engine), database.writing(engine) as connection:
        database.migrate(connection)


def _back_up(home: Home, settings: Settings, now: datetime) -> None:
    """Back up, and delete identical backups: a service restarts after each failed migration."""
    file, made = making.make_in_folder(home, settings, "before-migration", now)
    for path, its in making.existing(home, settings, made.instance, "before-migration"):
        if path != file and its.checksums == made.checksums:
            path.unlink()


def require_current(engine: Engine) -> None:
    """Raise unless the revision is this code's. For workers, which must not migrate."""
    with database.explained(engine), engine.connect() as connection:
        found = database.revision(connection)
    if found != (own := database.revisions()[-1]):
        text = _(
            "The database is at revision {found}, and this code needs {own}. Start `ivy` first, "
            "and run the same version here. Check IVY_DATABASE_URL too."
        )
        raise UserError(text.format(found=found or 0, own=own))


def note_restoring(home: Home, file: Path | None) -> None:
    """Mark a restore as begun, or with None as finished. In between nothing opens the data."""
    if file:
        home.write(_RESTORING, str(file))
    else:
        (home.path / _RESTORING).unlink(missing_ok=True)


def restoring(home: Home) -> str:
    """Return the file of a restore that has begun and not finished."""
    return home.read(_RESTORING)


def refuse_half_restored(home: Home) -> None:
    if file := restoring(home):
        text = _("A restore has not finished. Unless it still runs: `ivy restore {file}`")
        raise UserError(text.format(file=shlex.quote(file)))


def known_revision(connection: Connection, home: Home, settings: Settings) -> str | None:
    """Return the revision. Raises UserError, naming a backup, if a newer Ivy wrote it."""
    found = database.revision(connection)
    if found is None or found in database.revisions():
        return found
    saved = making.existing(home, settings, making.instance_of(connection))
    fitting = (str(path) for path, its in saved if its.revision in database.revisions())
    text = _(
        "A newer Ivy wrote this database. Install that version again, or go back to the data "
        "from before it: `ivy restore {file}`"
    )
    raise UserError(text.format(file=shlex.quote(next(fitting, "FILE"))))
