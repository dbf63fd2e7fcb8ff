"""Taking what was forgotten out of Ivy's automatic backups, in a thread."""

import asyncio
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from threading import Event

from pydantic import BaseModel, TypeAdapter, ValidationError

from bot.backup import erasing, making
from bot.backup.archive import DATABASE, Manifest
from bot.backup.loading import OfflineCore
from bot.memory.forgetting import ledger, scrub
from bot.memory.forgetting.ledger import Hashes, Matcher
from bot.system import backup_folder, scratch
from bot.system.fresh_reads import latest_forgetting
from config.core import Core, Tx
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.tables.memory import forgettings
from guard import outbox
from guard.payloads import Message, fingerprint
from guard.text import literal

log = logging.getLogger(__name__)

_AGAIN_AFTER = timedelta(hours=1)
_LOOK_AGAIN_SECONDS = 0.2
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
class _Pass:
    holding: set[str] = field(default_factory=set)
    """The owner's files with a forgotten sentence that a backup has too."""
    failed: dict[Path, str] = field(default_factory=dict)


async def keep_cleaning(core: Core) -> None:
    """Clean at start, after a forgetting, and when the owner edits a file that may hold it."""
    seen, watched, again_at = None, set[str](), None
    async for alarm in core.watch(forgettings):
        with core.read() as tx:
            latest, instance = latest_forgetting(tx), tx.mark("instance")
        if latest:
            alarm.set_next_minute()
        names = {*watched, *ledger.standing_files(core.home)} if latest else set()
        state = latest, _stamps(core.home, names)
        if state == seen and not (again_at and again_at <= tx.now):
            continue
        outcome = await _in_thread(core, instance, anything_forgotten=bool(latest))
        seen, watched = state, outcome.holding
        again_at = tx.now + _AGAIN_AFTER if outcome.failed else None
        if latest:
            with core.write() as tx:
                tx.set_mark(scrub.BACKUPS_CLEANED_UP_TO, str(latest))
                _tell(tx, latest, outcome.failed)


async def _in_thread(core: Core, instance: str | None, *, anything_forgotten: bool) -> _Pass:
    home, settings, stop = core.home, core.settings, Event()
    folder = backup_folder.path(home, settings)

    def work() -> _Pass:
        scratch.sweep(folder)
        # A backup that is being made may have been begun before the forgetting.
        while not scratch.sweep(home.data) and not stop.wait(_LOOK_AGAIN_SECONDS):
            pass
        if not anything_forgotten:
            return _Pass()
        try:
            return _clean_all(OfflineCore(home, settings, core.clock.now()), instance, stop)
        except (UserError, OSError) as error:
            return _Pass(failed={folder: str(error)})

    try:
        return await asyncio.to_thread(work)
    finally:
        stop.set()


def _tell(tx: Tx, latest: int, failed: dict[Path, str]) -> None:
    text = _(
        "⚠️ I could not take what you had me forget out of {path}. {cause} I try again every hour; "
        "to be rid of it now, delete that backup."
    )
    for path, cause in failed.items():
        message = Message(text=text.format(path=literal(str(path)), cause=literal(cause)))
        outbox.notify(tx, f"uncleaned:{latest}:{fingerprint(path.name)[:12]}", message)


def _stamps(home: Home, names: Iterable[str]) -> dict[str, int]:
    stamps = {}
    for name in names:
        with suppress(OSError):
            stamps[name] = (home.path / name).stat().st_ctime_ns
    return stamps


def _clean_all(core: OfflineCore, instance: str | None, stop: Event) -> _Pass:
    home, outcome = core.home, _Pass()
    listed, hashes = ledger.read(home, instance) or [], Hashes.read(home)
    edition, known = fingerprint([listed, len(hashes.forgettings)]), _read_record(core)
    backups = dict(_automatic(core, instance))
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
                    done.holding = erasing.clean_files(core, file, manifest, matcher, done.holding)
            else:
                new, later, holding = erasing.clean_backup(core, file, listed, hashes)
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
        for folder in backup_folder.damaged(home, core.settings, until=times[-1]):
            try:
                shutil.rmtree(folder)
            except OSError as error:
                outcome.failed[folder] = str(error)
    return outcome


def _automatic(core: OfflineCore, instance: str | None) -> Iterator[tuple[Path, Manifest]]:
    """Yield this instance's automatic backups. One that names no instance may be another's."""
    private = backup_folder.path(core.home, core.settings).is_relative_to(core.home.path)
    for occasion in _OCCASIONS:
        for file, manifest in making.existing(core.home, core.settings, None, occasion):
            if manifest.instance == instance or (private and not manifest.instance):
                yield file, manifest


def _read_record(core: OfflineCore) -> dict[str, _Cleaned]:
    try:
        return _BY_NAME.validate_json(core.home.read(_RECORD) or "{}")
    except (ValidationError, UserError):  # It only saves work.
        return {}
