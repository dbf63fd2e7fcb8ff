"""The nightly backup, and its rotation."""

import asyncio
import logging
from datetime import date

from bot.backup import making
from bot.scheduler.duty import Duty, latest_day
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from guard import audit, outbox, timekeeping
from guard.text import literal

log = logging.getLogger(__name__)

_DONE_FOR = "backed_up_for"
FAILING = "backup_failing"


def _last_night(tx: Tx) -> date | None:
    return latest_day(tx, tx.settings.backup_time) if tx.settings.backup_time else None


async def _back_up(core: Core) -> bool:
    with core.read() as tx:
        if not tx.mark(_DONE_FOR):  # A new home has missed nothing.
            return True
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
    home, settings, now = core.home, core.settings, core.clock.now()
    file, made = making.make_in_folder(home, settings, "nightly", now)
    nightly = making.existing(home, settings, made.instance, "nightly")
    with core.read() as tx:
        trusted = timekeeping.trusted_now(tx)
    # What was made by a date in doubt pushes nothing out, and what is dated ahead goes first.
    earlier = [path for path, its in nightly if its.made_at <= trusted and path != file]
    ahead = [path for path, its in nightly if its.made_at > tx.now]
    for path in [*earlier, *ahead][settings.backup_keep - (now <= trusted) :]:
        path.unlink()


DUTY = Duty(in_background=_back_up, when=_last_night, mark=_DONE_FOR, while_paused=True)
