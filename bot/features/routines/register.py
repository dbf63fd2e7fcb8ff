"""The row of each routine's file: its schedule, when it is next due, and whether it is paused."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import cast

from sqlalchemy import ColumnElement, select

from bot.features.routines import files, orders, unattended
from bot.scheduler.retiming import in_step
from bot.scheduler.rule_wording import describe
from bot.scheduler.schedule import Recurring, Schedule, backdated, next_after, shortest_gap
from bot.scheduler.times.phrases import NotUnderstood, parse_schedule
from bot.system import folders
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _, moment
from config.tables.routines import ActiveRoutineRow, RoutineRow, routines
from guard import audit
from guard.payloads import Message, fingerprint
from guard.text import literal

MOST_ROUTINES = 20

_SEEN = "routines_seen"
_PRESENT = select(routines).filter_by(gone=False).order_by(routines.c.id)


def present(tx: Tx) -> Sequence[RoutineRow]:
    return tx.rows(_PRESENT)


def is_stale(tx: Tx) -> bool:
    return _signature(tx) != tx.mark(_SEEN)


async def watch_folder(core: Core) -> None:
    """Wake the scheduler when a routine's file changes."""
    stamps = None
    async for _change in folders.watch(core, core.home.path / files.FOLDER):
        if stamps != (stamps := files.stamps(core.home)):
            core.wake()


def refresh(tx: Tx) -> None:
    """Bring the rows in line with the folder and the owner's time zone."""
    if (signature := _signature(tx)) == tx.mark(_SEEN):
        return
    tx.set_mark(_SEEN, signature)
    there = files.stamps(tx.home)
    running = {row.file for row in present(tx) if row.rule}
    for row in present(tx):
        if row.file not in there:
            tx.update(routines, row.id, gone=True, rule=None, due_at=None)
    # A newcomer never pushes a running routine over the limit.
    ranked = sorted(there, key=lambda file: file not in running)
    for file in ranked[:MOST_ROUTINES]:
        _follow(tx, file)
    if extra := ranked[MOST_ROUTINES:]:
        text = _("{path} does not run.").format(path=files.path(extra[0]))
        _report(tx, f"{text} {too_many()}", fingerprint(extra[0]))


def too_many() -> UserError:
    text = _("I keep {count} routines at most. Remove one with `/routines remove NAME`.")
    return UserError(text.format(count=MOST_ROUTINES))


def active(tx: Tx, when: ColumnElement[bool]) -> Sequence[ActiveRoutineRow]:
    """Return the routines whose `due_at` meets a condition."""
    return cast(Sequence[ActiveRoutineRow], tx.rows(select(routines).where(when)))


def pause(tx: Tx, row: RoutineRow, actor: str) -> None:
    tx.update(routines, row.id, paused=True, due_at=None)
    audit.record(tx, actor, "routine_paused", f"routine:{row.id}")


def resume(tx: Tx, row: RoutineRow) -> None:
    """End the pause. Runs that fell into it are not made up for."""
    due_at = row.due_at or (row.rule and next_run(tx, row.rule))
    tx.update(routines, row.id, paused=False, failures=0, due_at=due_at)
    audit.record(tx, "owner", "routine_resumed", f"routine:{row.id}")


def next_run(tx: Tx, rule: str) -> datetime | None:
    return next_after(Recurring(rule), tx.now, tx.settings.timezone)


def when(tx: Tx, rule: str, *, paused: bool) -> str:
    words = describe(Recurring(rule))
    if not (following := next_run(tx, rule)):
        return _("{rule}, ended").format(rule=words)
    if paused:
        return _("{rule}, paused").format(rule=words)
    return _("{rule}, next on {when}").format(rule=words, when=moment(tx.local(following)))


def title(file: str) -> str:
    return f"**{literal(files.name_of(file))}**"


def _signature(tx: Tx) -> str | None:
    stamps = files.stamps(tx.home)
    return fingerprint([stamps, tx.settings.timezone.key]) if stamps else None


def _follow(tx: Tx, file: str) -> None:
    text, words, schedule, mistake = "", "", None, None
    try:
        text = files.read(tx.home, file) or ""
        routine = files.parse(file, text)
        schedule = schedule_of(tx, file, text, words := routine.schedule)
        orders.check_tools(tx, file, routine)  # The schedule stands even so: the agent may come.
    except UserError as error:
        mistake = str(error)
    digest, zone = fingerprint([file, text]), tx.settings.timezone.key
    row = tx.find(routines, file=file) or tx.get(
        routines, tx.insert(routines, file=file, hash=digest)
    )
    if is_replaced(row, digest):
        tx.update(routines, row.id, paused=False, failures=0, readings={})
        row = tx.get(routines, row.id)
    rule = schedule.rule if schedule else None
    values: dict[str, object] = {"hash": digest, "gone": False, "rule": rule, "zone": zone}
    if schedule:
        values["readings"] = readings_with(row, words, schedule)
    if rule != row.rule or (zone != row.zone and not (schedule and schedule.zone)):
        values["due_at"] = next_run(tx, rule) if rule and not row.paused else None
    tx.update(routines, row.id, **values)
    if mistake:
        _report(tx, mistake, digest, f"routine:{row.id}")


def _report(tx: Tx, mistake: str, version: str, *sources: str) -> None:
    """Report a mistake once for each version of a file."""
    message = Message(text=f"⚠️ {literal(mistake)}")
    unattended.report(tx, f"routine_mistake:{version}", message, sources)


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
        found = in_step(
            _parse_schedule(words, tx.local()), words, _last_rule(row, digest), tx.local()
        )
        return backdated(found, tx.now, tx.settings.timezone)
    except UserError as error:
        fault = f"`schedule`: {str(error).removesuffix('.')}"
        advice = _("{path} has a mistake. {faults}.")
        raise UserError(advice.format(path=files.path(file), faults=fault)) from None


def is_replaced(row: RoutineRow, digest: str) -> bool:
    """True if another routine has come under an old name."""
    return bool(row.gone and row.hash != digest)


def readings_with(row: RoutineRow, words: str, schedule: Recurring) -> dict[str, str]:
    """Return the row's readings with this one, and the one before it for an Undo."""
    key = fingerprint(words)
    others = [(known, rule) for known, rule in row.readings.items() if known != key]
    return dict([*others[-1:], (key, schedule.rule)])


def _last_rule(row: RoutineRow | None, digest: str) -> str | None:
    """Return the row's rule or, while its file has a mistake, the last one that it had."""
    if not row or is_replaced(row, digest):
        return None
    return row.rule or next(reversed(row.readings.values()), None)


def _parse_schedule(words: str, now: datetime) -> Recurring:
    found: Schedule | None = None
    with suppress(NotUnderstood):
        found = parse_schedule(words, now, timetable=True)
    if not isinstance(found, Recurring):
        raise UserError(_("Give a time that repeats, such as “weekdays 8:00” or “0 8 * * 1-5”"))
    if shortest_gap(found) < timedelta(hours=1):
        raise UserError(_("A routine runs once an hour at most"))
    return found
