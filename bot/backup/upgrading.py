"""Switching code and data together: forward past a gate, and back."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp

from sqlalchemy import URL

from bot.backup import installing, loading, restoring, schema
from bot.backup.loading import Place
from bot.backup.restoring import alone
from bot.system import scratch, versions
from bot.system.versions import Step, Versions
from config.errors import UserError
from config.home import Home
from config.i18n import _

_MIGRATE = "bot.backup.migrate"


def upgrade(home: Home, given: str | None, now: datetime) -> Path:
    """Returns the backup that a rollback goes back to."""
    place = Place.at(home, now)
    schema.refuse_half_restored(home)
    with alone(home):
        before = versions.read(home)
        last = before.steps[-1].source if before.steps else None
        source = installing.checked(given or last or installing.origin())
        (home.path / versions.FOLDER).mkdir(mode=0o700, exist_ok=True)
        folder = Path(mkdtemp(prefix=f"{now:%Y-%m-%d}-", dir=home.path / versions.FOLDER))
        try:
            backup = _upgrade(place, before, source, folder)
        except (UserError, OSError) as cause:
            shutil.rmtree(folder)
            text = _("I did not upgrade, and code and data are as they were.")
            raise UserError(f"{text}\n\n{cause}") from cause
        _remove_unused(home)
    return backup


def _upgrade(place: Place, before: Versions, source: str, folder: Path) -> Path:
    home, env = place.home, versions.environment(place.home)
    with scratch.folder(home.data) as work:
        print(_("Installing the new version…"), flush=True)
        installing.install(source, folder, before.libraries, work, env)
        backup, manifest = place.back_up("before-upgrade")
        step = Step(folder.name, source, str(backup))
        print(_("Trying it on a copy of your data…"), flush=True)
        copy = loading.stage(backup, manifest, work, place)
        on_copy = {
            **env,
            "IVY_DATABASE_URL": URL.create("sqlite", database=str(copy)).render_as_string(),
        }
        installing.run(versions.command(home, step, _MIGRATE), on_copy)
        _pass_gate(versions.command(home, step, "bot.cli"), on_copy)
    # The code goes first: cut off here, its next start migrates.
    replace(before, steps=[*before.steps, step]).save(home)
    try:
        installing.run(versions.command(home, step, _MIGRATE), env)
    except UserError:
        before.save(home)  # A migration is one transaction.
        raise
    return backup


def _pass_gate(ivy: list[str], env: dict[str, str]) -> None:
    doctor = [*ivy, "doctor", "--offline"]
    done = subprocess.run(doctor, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode:
        text = _("The new version's `ivy doctor --offline` fails:")
        raise UserError(f"{text}\n{done.stdout}{done.stderr}".strip())


def switch_back(home: Home, now: datetime, ask: Callable[[str], None]) -> Path:
    """Returns the backup that the earlier code has to restore before anything can start.

    `ask` is told what that undoes while nothing has changed yet, and raises to call it off.
    """
    place = Place.at(home, now)
    schema.refuse_half_restored(home)
    with alone(home):
        present, backup = _last_upgrade(home)
        ask(_preview(place, present, backup))
        schema.note_restoring(home, backup)
        replace(present, steps=present.steps[:-1]).save(home)
        _remove_unused(home)
    return backup


def preview_rollback(home: Home, now: datetime) -> str:
    return _preview(Place.at(home, now), *_last_upgrade(home))


def _last_upgrade(home: Home) -> tuple[Versions, Path]:
    if not (present := versions.read(home)).steps:
        raise UserError(
            _(
                "There is no `ivy upgrade` to take back. After `git pull` or a new "
                "installation, install the earlier code, and it names the backup to restore."
            )
        )
    return present, Path(present.steps[-1].backup)


def _preview(place: Place, present: Versions, backup: Path) -> str:
    """By the code that is to restore it: this one may be too old for the backup."""
    if not present.steps[:-1]:
        return restoring.dry_run(place.home, backup, place.now)
    earlier = versions.command(place.home, present.steps[-2], "bot.cli")
    return installing.run(
        [*earlier, "restore", "--dry-run", backup], versions.environment(place.home)
    )


def _remove_unused(home: Home) -> None:
    used = {step.name for step in versions.read(home).steps}
    for folder in (home.path / versions.FOLDER).glob("*/"):
        if folder.is_dir() and folder.name not in used:
            shutil.rmtree(folder, ignore_errors=True)
