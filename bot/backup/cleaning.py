"""Having what was forgotten taken out of Ivy's automatic backups, in a thread."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from threading import Event

from bot.memory import forgotten
from bot.memory.forgetting import backups
from bot.memory.forgetting.reading import latest_forgetting
from bot.system import backup_folder, lazy, scratch
from config.core import Core, Tx
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.tables.memory import forgettings
from guard import outbox
from guard.payloads import Message, fingerprint
from guard.text import literal

_AGAIN_AFTER = timedelta(hours=1)
_LOOK_AGAIN_SECONDS = 0.2


async def keep_cleaning(core: Core) -> None:
    """At start, after a forgetting, and when the owner edits a file that may still have it."""
    seen, watched, again_at = None, set[str](), None
    async for alarm in core.watch(forgettings):
        with core.read() as tx:
            latest, instance = _latest(tx), tx.mark("instance")
        if latest:
            alarm.set_next_minute()
        names = {*watched, *forgotten.notes(core.home)} if latest else set()
        state = latest, _stamps(core.home, names)
        if state == seen and not (again_at and again_at <= tx.now):
            continue
        watched, failed = await _in_thread(core, instance, anything_forgotten=bool(latest))
        seen, again_at = state, tx.now + _AGAIN_AFTER if failed else None
        if latest:
            with core.write() as tx:
                tx.set_mark(backups.CLEANED_UP_TO, latest)
                _tell(tx, latest, failed)


async def _in_thread(
    core: Core, instance: str | None, *, anything_forgotten: bool
) -> tuple[set[str], dict[Path, str]]:
    home, settings, stop = core.home, core.settings, Event()
    folder = backup_folder.path(home, settings)

    def work() -> tuple[set[str], dict[Path, str]]:
        scratch.sweep(folder)
        # A backup that is being made may have been begun before the forgetting.
        while not scratch.sweep(home.data) and not stop.wait(_LOOK_AGAIN_SECONDS):
            pass
        if not anything_forgotten:
            return set(), {}
        from bot.backup import automatic, loading

        try:
            place = loading.Place(home, settings, core.clock.now())
            outcome = automatic.clean_all(place, instance, stop)
        except (UserError, OSError) as error:
            return set(), {folder: str(error)}
        return outcome.holding, outcome.failed

    if anything_forgotten:
        await lazy.load("bot.backup.automatic")
    try:
        return await asyncio.to_thread(work)
    finally:
        stop.set()


def _tell(tx: Tx, latest: str, failed: dict[Path, str]) -> None:
    text = _(
        "⚠️ I could not take what you had me forget out of {path}. {cause} I try again every hour; "
        "to be rid of it now, delete that backup."
    )
    for path, cause in failed.items():
        message = Message(text=text.format(path=literal(str(path)), cause=literal(cause)))
        outbox.notify(tx, f"uncleaned:{latest}:{fingerprint(path.name)[:12]}", message)


def _latest(tx: Tx) -> str | None:
    return str(latest) if (latest := latest_forgetting(tx)) else None


def _stamps(home: Home, names: Iterable[str]) -> dict[str, int]:
    stamps = {}
    for name in names:
        with suppress(OSError):
            stamps[name] = (home.path / name).stat().st_ctime_ns
    return stamps
