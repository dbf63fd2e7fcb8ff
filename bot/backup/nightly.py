"""The nightly backup, and its rotation."""

import asyncio
import logging
from datetime import date, datetime, timedelta

from bot.scheduler.schedule import wall_time
from bot.system import lazy
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from guard import audit, outbox, timekeeping
from guard.text import literal

log = logging.getLogger(__name__)

_DONE_FOR = "backed_up_for"
FAILING = "backup_failing"
_AGAIN_AFTER = timedelta(hours=1)


async def keep_backing_up(core: Core) -> None:
    tried_at: datetime | None = None
    async for _tick in core.watch():
        has_just_tried = tried_at and abs(core.clock.now() - tried_at) < _AGAIN_AFTER
        if not core.settings.backup_time or has_just_tried:
            continue
        with core.read() as tx:
            night, done_for = _latest_night(tx).isoformat(), tx.mark(_DONE_FOR)
        if done_for and night <= done_for <= tx.local().date().isoformat():
            continue
        if done_for:  # A new home has missed nothing.
            tried_at = tx.now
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
    await lazy.load("bot.backup.making")
    try:
        await asyncio.to_thread(_make_and_rotate, core)
    except Exception as error:
        if not isinstance(error, UserError | OSError):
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
    from bot.backup import making

    home, settings, now = core.home, core.settings, core.clock.now()
    file = making.new_file(home, settings, "nightly", now)
    instance = making.make(home, settings, file, now).instance
    nightly = making.existing(home, settings, instance, "nightly")
    with core.read() as tx:
        trusted = timekeeping.trusted_now(tx)
    # What was made by a date in doubt pushes nothing out, and what is dated ahead goes first.
    earlier = [path for path, its in nightly if its.made_at <= trusted and path != file]
    ahead = [path for path, its in nightly if its.made_at > tx.now]
    for path in [*earlier, *ahead][settings.backup_keep - (now <= trusted) :]:
        path.unlink()
