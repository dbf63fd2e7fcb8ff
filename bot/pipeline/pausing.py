"""/pause and /resume."""

from bot.scheduler import jobs
from bot.scheduler.job_type import job_types
from config.core import Row, Tx
from config.i18n import _
from config.tables import outbox as outbox_table
from guard import outbox, pause


def begin(tx: Tx, row: Row, argument: str) -> str:
    if not pause.since(tx):
        pause.begin(tx, "owner")
        for job in jobs.unfinished(tx):
            jobs.give_back(tx, job, crashed=False)
    return _(
        "⏸ Paused. I still answer you, and reminders still come. Briefings, tasks, routines and "
        "all that reaches your mail, your calendar or other people wait for /resume."
    )


def end(tx: Tx, row: Row, argument: str) -> str:
    if not pause.since(tx):
        return _("I am not paused.")
    pause.end(tx, "owner")
    return _("▶ I carry on with what was waiting.")


def needs_mention(tx: Tx) -> bool:
    """A pause that the owner has forgotten must not swallow their briefings in silence."""
    began = pause.since(tx)
    awaited = [name for name, each in job_types(tx).items() if each.awaited]
    waits = began and any(
        job.name in awaited and job.created_at >= began for job in jobs.unfinished(tx)
    )
    return bool(waits and not tx.find(outbox_table, key=outbox.alert_key(tx, "paused")))


def mention(tx: Tx) -> None:
    outbox.alert(tx, "paused", _("⏸ I am paused, so work is waiting. /resume lets me go on."))
