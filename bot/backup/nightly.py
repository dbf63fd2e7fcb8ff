"""The nightly backup, and its rotation."""

import asyncio
import logging
from datetime import date, datetime, timedelta

from bot.agenda.schedule import wall_time
from config import lazy
from config.core import Core, Tx
from config.errors import Problem
from config.i18n import _
from guard import audit, outbox
from guard.text import literal

log = logging.getLogger(__name__)

_DONE_FOR = "backed_up_for"
FAILING = "backup_failing"
_AGAIN_AFTER = timedelta(hours=1)


async def keep_backing_up(core: Core) -> None:
    not_before = core.clock.now()
    async for _tick in core.watch():
        if not core.settings.backup_time or core.clock.now() < not_before:
            continue
        with core.read() as tx:
            night, done_for = _latest_night(tx).isoformat(), tx.mark(_DONE_FOR)
        if done_for and done_for >= night:
            continue
        if done_for:  # A new home has missed nothing.
            not_before = tx.now + _AGAIN_AFTER
            if not await _back_up(core):
                continue
        with core.write() as tx:
            tx.set_mark(_DONE_FOR, night)


def _latest_night(tx: Tx) -> date:
    assert tx.settings.backup_time
    today = tx.local().date()
    due_at = wall_time(datetime.combine(today, tx.settings.backup_time), tx.settings.timezone)
    return today if due_at <= tx.now else today - timedelta(days=1)


async def _back_up(core: Core) -> bool:
    await lazy.load("config.backup.making")
    try:
        await asyncio.to_thread(_make_and_rotate, core)
    except Exception as error:
        if not isinstance(error, Problem | OSError):
            log.exception("the nightly backup broke off")
        text = _("⚠️ The nightly backup failed. I try again every hour. {cause}")
        with core.write() as tx:
            if not tx.mark(FAILING):
                tx.set_mark(FAILING, tx.now.isoformat())
                outbox.alert(tx, "backup", text.format(cause=literal(str(error))))
        return False
    with core.write() as tx:
        tx.set_mark(FAILING, None)
        audit.record(tx, "clock", "backed_up", "ivy")
    return True


def _make_and_rotate(core: Core) -> None:
    from config.backup import making

    home, settings, now = core.home, core.settings, core.clock.now()
    file = making.new_file(home, settings, "nightly", now)
    instance = making.make(home, settings, file, now).instance
    nightly = making.existing(home, settings, instance, "nightly")
    earlier = [path for path, _manifest in nightly if path != file]
    for path in earlier[settings.backup_keep - 1 :]:
        path.unlink()
