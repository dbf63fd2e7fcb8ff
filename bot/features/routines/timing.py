"""A routine's schedule: from the words in its file to a rule that stays as it was first read."""

from contextlib import suppress
from datetime import datetime, timedelta

from bot.features.routines import files
from bot.scheduler.retiming import in_step
from bot.scheduler.schedule import Recurring, Schedule, backdated, shortest_gap
from bot.scheduler.times.phrases import NotUnderstood, parse_schedule
from config.core import Row, Tx
from config.errors import UserError
from config.i18n import _
from config.tables.routines import routines
from guard.payloads import fingerprint


def schedule_of(tx: Tx, file: str, text: str, words: str) -> Recurring:
    """Return the schedule for `words`, as `file` would have it with this text. Raises UserError.

    "Every other Tuesday" and "five times" count from when they were first read.
    """
    row, digest = tx.find(routines, file=file), fingerprint([file, text])
    if row and row.rule and row.hash == digest:
        return Recurring(row.rule)
    if row and not is_replaced(row, digest) and (rule := row.readings.get(fingerprint(words))):
        return Recurring(rule)
    try:
        found = in_step(_read(words, tx.local()), words, _last_rule(row, digest), tx.local())
        return backdated(found, tx.now, tx.settings.timezone)
    except UserError as problem:
        fault = f"`schedule`: {str(problem).removesuffix('.')}"
        advice = _("{path} has a mistake. {faults}.")
        raise UserError(advice.format(path=files.path(file), faults=fault)) from None


def is_replaced(row: Row, digest: str) -> bool:
    """True if another routine has come under an old name."""
    return bool(row.gone and row.hash != digest)


def readings_with(row: Row, words: str, schedule: Recurring) -> dict[str, str]:
    """Return the row's readings with this one, and the one before it for an Undo."""
    key = fingerprint(words)
    others = [(known, rule) for known, rule in row.readings.items() if known != key]
    return dict([*others[-1:], (key, schedule.rule)])


def _last_rule(row: Row | None, digest: str) -> str | None:
    """While its file has a mistake, a row has no rule but still its readings."""
    if not row or is_replaced(row, digest):
        return None
    return row.rule or next(reversed(row.readings.values()), None)


def _read(words: str, now: datetime) -> Recurring:
    found: Schedule | None = None
    with suppress(NotUnderstood):
        found = parse_schedule(words, now, timetable=True)
    if not isinstance(found, Recurring):
        raise UserError(_("Give a time that repeats, such as “weekdays 8:00” or “0 8 * * 1-5”"))
    if shortest_gap(found) < timedelta(hours=1):
        raise UserError(_("A routine runs once an hour at most"))
    return found
