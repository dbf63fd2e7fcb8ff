"""One pass over Ivy's automatic backups, cleaning those that are not known to be clean."""

import logging
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from pydantic import BaseModel, TypeAdapter, ValidationError

from bot.backup import making, rewriting
from bot.backup.archive import DATABASE, Manifest
from bot.backup.loading import Place
from bot.memory.forgetting import ledger
from bot.memory.forgotten import Hashes, Matcher
from bot.system import backup_folder
from config.errors import UserError
from guard.payloads import fingerprint

log = logging.getLogger(__name__)

_OCCASIONS = ("nightly", "before-migration", "before-upgrade", "before-restore")
_RECORD = "data/cleaned-backups.json"


class _Cleaned(BaseModel):
    database: str
    """Its checksum, in case another file takes the name."""
    forgettings: str
    """A hash of all that there were."""
    later: list[int]
    holding: list[str]


_BY_NAME = TypeAdapter(dict[str, _Cleaned])


@dataclass
class Outcome:
    holding: set[str] = field(default_factory=set)
    """The owner's files with a forgotten sentence that a backup has too."""
    failed: dict[Path, str] = field(default_factory=dict)


def clean_all(place: Place, instance: str | None, stop: Event) -> Outcome:
    home, outcome = place.home, Outcome()
    listed, hashes = ledger.read(home, instance) or [], Hashes.read(home)
    edition, known = fingerprint([listed, len(hashes.forgettings)]), _read_record(place)
    backups = dict(_automatic(place, instance))
    known = {file.name: known[file.name] for file in backups if file.name in known}
    for file, manifest in backups.items():
        if stop.is_set():
            break
        done = known.get(file.name)
        try:
            if done and (done.database, done.forgettings) == (
                manifest.checksums[DATABASE],
                edition,
            ):
                if done.holding:
                    matcher = Matcher(hashes, (hashes.forgettings[it] for it in done.later))
                    done.holding = rewriting.clean_files(
                        place, file, manifest, matcher, done.holding
                    )
            else:
                new, later, holding = rewriting.clean(place, file, listed, hashes)
                done = known[file.name] = _Cleaned(
                    database=new.checksums[DATABASE],
                    forgettings=edition,
                    later=later,
                    holding=holding,
                )
                home.write(_RECORD, _BY_NAME.dump_json(known).decode())
            outcome.holding.update(done.holding)
        except Exception as error:  # One backup must not keep the others from being cleaned.
            if not isinstance(error, UserError | OSError):
                log.exception("cleaning a backup broke off")
            if file.exists():
                outcome.failed[file] = str(error)
    if times := [each.at for each in hashes.forgettings if each.instance == instance]:
        for folder in backup_folder.damaged(home, place.settings, until=times[-1]):
            try:
                shutil.rmtree(folder)
            except OSError as error:
                outcome.failed[folder] = str(error)
    return outcome


def _automatic(place: Place, instance: str | None) -> Iterator[tuple[Path, Manifest]]:
    """One made without a database names no instance, and in a shared folder may be another's."""
    private = backup_folder.path(place.home, place.settings).is_relative_to(place.home.path)
    for occasion in _OCCASIONS:
        for file, manifest in making.existing(place.home, place.settings, None, occasion):
            if manifest.instance == instance or (private and not manifest.instance):
                yield file, manifest


def _read_record(place: Place) -> dict[str, _Cleaned]:
    try:
        return _BY_NAME.validate_json(place.home.read(_RECORD) or "{}")
    except (ValidationError, UserError):  # It only saves work.
        return {}
