"""`/remind`: sets the reminder if its time is clear, or else asks the model or the owner."""

from datetime import datetime, time, timedelta

from bot.agent import answering, runs
from bot.agent.handlers import pass_to_model
from bot.agent.models import outages
from bot.features.reminders import reminders
from bot.scheduler.rule_wording import describe
from bot.scheduler.schedule import Once, Schedule, next_after, wall_time
from bot.scheduler.times import phrases
from bot.scheduler.times.phrases import NotUnderstood, Reading, Unclear
from config.core import Tx
from config.errors import UserError
from config.i18n import _, moment
from config.tables import InboxRow
from config.tables import outbox as outbox_table
from guard import outbox
from guard.payloads import Button, Message, fingerprint, message_of
from guard.text import literal

_USUAL_HOURS = (19, 24 + 9)


def usage() -> str:
    return _("Set a reminder: /remind tomorrow 9:00 call the dentist")


def handle(tx: Tx, row: InboxRow, argument: str, *, may_use_model: bool = True) -> None:
    if not argument:
        raise UserError(usage())
    try:
        reading = phrases.parse_reminder(argument, tx.local(row.sent_at))
    except Unclear as unclear:
        # Between two full readings only the owner can choose, and a tap costs no model call.
        if isinstance(unclear, NotUnderstood) and may_use_model and _has_model(tx):
            pass_to_model(tx, row)
        else:
            _ask(tx, row, unclear)
    else:
        _set(tx, row, reading, f"answer:{row.id}")


def without_model(tx: Tx, row: InboxRow, argument: str) -> None:
    """Answer a `/remind` that the model did not act on."""
    try:
        handle(tx, row, argument, may_use_model=False)
    except UserError as problem:  # It was edited while it waited.
        answering.post(tx, row, Message(text=str(problem)))


def tap(tx: Tx, row: InboxRow, argument: str, choice: str) -> bool:
    """Set the reading that a button stands for. False if it no longer applies.

    The reading is worked out again from the input, so that the owner's words have no other copy.
    """
    subject = f"when:{row.id}"
    question = tx.find(outbox_table, subject=subject)
    if not (question and message_of(question).buttons):
        return False
    try:
        readings = [phrases.parse_reminder(argument, tx.local(row.sent_at))]
    except Unclear as unclear:
        readings = _choices(tx, row, unclear)
    if not (reading := next((each for each in readings if _code(each) == choice), None)):
        return False
    if not _is_ahead(tx, reading.schedule):
        raise Unclear(_("That time has passed meanwhile. Choose another, or send /remind again."))
    _set(tx, row, reading, f"{subject}:set")
    chosen = _("Chosen: {when}").format(when=_describe(tx, reading.schedule))
    outbox.revise(tx, subject, chosen, in_passing=True)
    return True


def _has_model(tx: Tx) -> bool:
    turn = runs.open_turn(tx)
    return bool(tx.settings.tiers()) and not (turn and outages.is_waiting(tx, turn))


def _set(tx: Tx, row: InboxRow, reading: Reading, key: str) -> None:
    source = f"inbox:{row.id}"
    schedule, text = reading
    reminder = reminders.create(tx, source, text, schedule, source=source, outside=row.outside)
    reminders.confirm(tx, key, reminder, row.channel, recorded=False, asked_at=row.sent_at)


def _ask(tx: Tx, row: InboxRow, unclear: Unclear) -> None:
    choices = _choices(tx, row, unclear)
    lines = [
        f"{number}. **{literal(subject)}** – {_describe(tx, schedule)}"
        for number, (schedule, subject) in enumerate(choices, 1)
    ]
    # WhatsApp cuts labels short and keeps a template for each set of them, so they stay the same.
    buttons = tuple(
        Button(label=_("Set {number}").format(number=number), data=f"when:{row.id}:{_code(each)}")
        for number, each in enumerate(choices, 1)
    )
    question = _("Tap the one that you mean, or send /remind again with another time.")
    text = "\n".join([f"{unclear} {question}", "", *lines]) if choices else str(unclear)
    message = Message(text=text, buttons=buttons, outside=row.outside)
    answering.post(tx, row, message, subject=f"when:{row.id}" if choices else None)


def _choices(tx: Tx, row: InboxRow, unclear: Unclear) -> list[Reading]:
    """Return the likely readings or, if there are none, some usual times."""
    if unclear.readings or not (subject := unclear.subject):
        return unclear.readings
    said = tx.local(row.sent_at).replace(second=0, microsecond=0)
    midnight, soon = datetime.combine(said.date(), time()), row.sent_at + timedelta(hours=1)
    usual = (wall_time(midnight + timedelta(hours=it), tx.settings.timezone) for it in _USUAL_HOURS)
    times = [tx.local(soon), *(each for each in usual if each > soon)]
    return [Reading(Once(each), subject) for each in times]


def _code(reading: Reading) -> str:
    schedule = reading.schedule
    return fingerprint(schedule.at.timestamp() if isinstance(schedule, Once) else schedule.rule)[:8]


def _is_ahead(tx: Tx, schedule: Schedule) -> bool:
    if isinstance(schedule, Once):
        return schedule.at > tx.now
    return next_after(schedule, tx.now, tx.settings.timezone) is not None


def _describe(tx: Tx, schedule: Schedule) -> str:
    return moment(tx.local(schedule.at)) if isinstance(schedule, Once) else describe(schedule)
