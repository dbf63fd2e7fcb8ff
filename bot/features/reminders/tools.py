"""Tools for reminders."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice

from bot.agent import toolbox
from bot.agent.fence import as_outside
from bot.agent.handles import Handle
from bot.agent.outside import earlier_changes
from bot.agent.promises import ClaimKind
from bot.agent.tool import Agents, Call, Reading, Risk, tool
from bot.features.reminders import reminders, snoozing
from bot.scheduler import notation, retiming
from bot.scheduler.rule_wording import describe
from bot.scheduler.schedule import Once, Recurring, Schedule, firings_after, next_after
from bot.scheduler.times.days import CannotTell
from bot.scheduler.times.phrases import NotUnderstood, Unclear, parse_move, parse_schedule
from config.core import Tx
from config.errors import UserError
from config.i18n import _, moment
from config.tables import CommitmentRow, commitments
from guard import rules
from guard.text import literal

_OTHER_FORMS = (
    'Give at the time alone, like "friday 17:00", "every other Tuesday until June" or local ISO '
    "time; or an RRULE as cron. If the owner left the time open, ask."
)
_FAR = timedelta(days=14)
_TEN_YEARS_IN_MINUTES = 10 * 366 * 24 * 60


@tool(risk=Risk.LOCAL, agents=Agents.CHAT | Agents.ROUTINE, proves=[ClaimKind.REMINDER])
async def set_reminder(
    call: Call,
    text: str,
    at: str | None = None,
    in_minutes: float | None = None,
    cron: str | None = None,
) -> None:
    """Remind the owner. Give one of: at (their words, like "friday 9am" or "every other day",
    or local ISO time; do no date arithmetic), in_minutes, cron (5 fields or RRULE, local)."""
    with call.run.write() as tx:
        asked = call.asked_at(tx)
        if not (schedule := _schedule(asked, at, in_minutes, cron)):
            raise UserError("Give one of at, in_minutes and cron.")
        # A reminder passes quiet hours because the owner chose its time, which here they did not.
        if not call.channel and (
            isinstance(schedule, Recurring) or rules.is_quiet_at(tx, schedule.at)
        ):
            raise UserError("In a routine, set only single reminders, outside the quiet hours.")
        if isinstance(schedule, Recurring):
            call.tap_if_tainted(
                _("Set a repeating reminder?"),
                _card_details(tx, text, schedule),
                same=lambda other: _alike(
                    schedule, _schedule(asked, other.at, other.in_minutes, other.cron), asked
                ),
                may_quote=["text"],
            )
        outside = call.is_outside(tx, text)
        made = reminders.create(tx, call.key, text, schedule, source=call.source, outside=outside)
        _announce(tx, call, "Set", made, timed=True)


@tool(risk=Risk.LOCAL, offered=toolbox.once_there_are(commitments), proves=[ClaimKind.REMINDER])
async def change_reminder(
    call: Call,
    id: int,  # noqa: A002
    text: str | None = None,
    at: str | None = None,
    in_minutes: float | None = None,
    cron: str | None = None,
) -> None:
    """Reword or move a reminder. Times as for set_reminder; a time alone keeps the day. For a
    repeating one, at moves the next time only and cron the series."""
    with call.run.write() as tx:
        reminder = snoozing.resolve_reminder(tx, id)
        was = snoozing.time_to_move_from(tx, reminder)
        asked = call.asked_at(tx)

        def read(at: str | None, in_minutes: float | None, cron: str | None) -> Schedule | None:
            found = _schedule(asked, at, in_minutes, cron, was)
            if isinstance(found, Recurring) and not (at and cron):
                return retiming.in_step(found, at or cron or "", reminder.rule, asked)
            return found

        schedule = read(at, in_minutes, cron)
        if not (text or schedule):
            raise UserError("Give a new text or a new time.")
        target = snoozing.target(tx, reminder, schedule)
        known = target or reminder
        is_large = (
            (text and text.strip() != known.text)
            or (target and _goes_far(tx, target, schedule))
            or earlier_changes.count(tx, call) >= earlier_changes.FEW
        )
        if is_large:
            title = _("Change the reminder {reminder}?").format(reminder=reminders.line(tx, known))
            call.tap_if_tainted(
                title,
                _card_details(tx, text or known.text, schedule),
                same=lambda other: (
                    other.id == id
                    and _alike(schedule, read(other.at, other.in_minutes, other.cron), asked)
                ),
                may_quote=["text"],
            )
        outside = call.is_outside(tx, text or "")
        changed = snoozing.change(tx, reminder, text, schedule, source=call.source, outside=outside)
        verb = "Changed" if changed.id == reminder.id else "Snoozed, series unchanged"
        _announce(tx, call, verb, changed, timed=schedule is not None)


@tool(risk=Risk.LOCAL, offered=toolbox.once_there_are(commitments), proves=[ClaimKind.REMINDER])
async def cancel_reminder(call: Call, id: int) -> None:  # noqa: A002
    """Cancel a reminder."""
    with call.run.write() as tx:
        reminder = snoozing.resolve_reminder(tx, id)
        title = _("Cancel the reminder {reminder}?").format(reminder=reminders.line(tx, reminder))
        call.tap_if_tainted(title, same=lambda other: other.id == id)
        cancelled = snoozing.cancel(tx, reminder, call.key, call.channel, source=call.source)
        _announce(tx, call, "Cancelled", cancelled)


@tool(
    risk=Risk.READ, offered=toolbox.once_there_are(commitments), agents=Agents.CHAT | Agents.ROUTINE
)
async def list_reminders(call: Call) -> Reading:
    """List all coming reminders."""
    with call.run.core.read() as tx:
        rows = reminders.upcoming(tx)
        text = "\n".join(reminders.line(tx, row) for row in rows) or "There are none."
        handles = [Handle(f"#{row.id} {reminders.when(tx, row)}", row.text) for row in rows]
    outside = any(row.outside for row in rows)
    return Reading(as_outside(text) if outside else text, outside, handles)


def _schedule(
    asked: datetime,
    at: str | None,
    in_minutes: float | None,
    cron: str | None,
    moving_from: datetime | None = None,
) -> Schedule | None:
    if at and cron and "FREQ=" in cron.upper() and not in_minutes:
        first = _in_words(at, asked)
        if isinstance(first, Once):  # An RRULE says nothing of when it begins.
            return notation.read(cron, asked, first=first.at)
    # Models fill unused arguments with "" or 0 as often as they leave them out.
    if sum(map(bool, (at, in_minutes, cron))) > 1:
        raise UserError("Give only one of at, in_minutes and cron.")
    if in_minutes:
        if not 0 < in_minutes <= _TEN_YEARS_IN_MINUTES:
            raise UserError("in_minutes must be positive, and ten years at most.")
        return Once(asked.astimezone(UTC) + timedelta(minutes=in_minutes))
    if written := notation.read(at or cron or "", asked, usual=moving_from):
        return written
    if at:
        return _in_words(at, asked, moving_from)
    if cron:
        raise UserError("cron takes five cron fields or an RRULE. Give a repeat in words as at.")
    return None


def _in_words(at: str, asked: datetime, moving_from: datetime | None = None) -> Schedule:
    """Read `at`. Where that fails, tell the model what to give instead."""
    try:
        return parse_move(at, asked, moving_from) if moving_from else parse_schedule(at, asked)
    except (NotUnderstood, CannotTell) as error:
        raise UserError(f"{error} {_OTHER_FORMS}") from None
    except Unclear as unclear:
        options = " or ".join(
            f"at={it.at:%Y-%m-%dT%H:%M} ({it.at:%A})" if isinstance(it, Once) else f"cron={it.rule}"
            for it, _subject in unclear.readings
        )
        advice = f"Give {options} if the owner's words settle it." if options else ""
        raise UserError(f"{unclear} {advice} If in doubt, ask the owner.") from None


def _alike(one: Schedule | None, other: Schedule | None, now: datetime) -> bool:
    """True if both mean the same. Series are compared by next occurrence and end, not spelling."""
    if not (isinstance(one, Recurring) and isinstance(other, Recurring)):
        return one == other
    assert now.tzinfo
    times = {(next_after(each, now, now.tzinfo), each.has_end) for each in (one, other)}
    return len(times) == 1


def _goes_far(tx: Tx, reminder: CommitmentRow, schedule: Schedule | None) -> bool:
    """True if the move goes so far, either way, that it amounts to cancelling."""
    if isinstance(schedule, Recurring):
        return True
    due = reminder.moved_from or reminder.due_at
    following = reminders.following(tx, reminder, due)
    far = following - due if following else _FAR
    return schedule is not None and abs(schedule.at - due) >= far


def _card_details(tx: Tx, text: str, schedule: Schedule | None) -> str:
    if isinstance(schedule, Recurring):
        return f"**{literal(text)}** – {describe(schedule)}"
    return f"**{literal(text)}**" + (f" – {moment(tx.local(schedule.at))}" if schedule else "")


def _announce(
    tx: Tx, call: Call, verb: str, reminder: CommitmentRow, *, timed: bool = False
) -> None:
    asked_at = call.asked_at(tx) if timed else None
    reminders.confirm(tx, call.key, reminder, call.channel, recorded=True, asked_at=asked_at)
    call = replace(call, tainted=call.tainted or reminder.outside)
    text = f"{verb}: reminder {reminders.line(tx, reminder)}"
    if (
        reminder.rule and reminder.state == reminders.ReminderState.SCHEDULED
    ):  # A wrong rule shows here.
        after = max(reminder.due_at, reminder.moved_from or reminder.due_at)
        later = firings_after(Recurring(reminder.rule), after, tx.settings.timezone)
        if times := [moment(tx.local(each)) for each in islice(later, 2)]:
            text += f"; then {' and '.join(times)}"
    call.shown(tx, text)
