"""`/remind` and `/reminders`."""

import re

from bot.agent.handlers import Command, MenuGroup
from bot.features.reminders import remind, reminders, snoozing
from bot.scheduler import retiming
from bot.scheduler.schedule import Recurring
from bot.scheduler.times.phrases import parse_move
from config.core import Tx
from config.i18n import _
from config.tables import InboxRow

_CHANGE = re.compile(
    r"(?:cancel|delete|remove|lösch(?:en?)?) #?(?P<cancel>\d+)\.?"
    r"|(?:move|verschieb(?:en?)?) #?(?P<move>\d+) (?:to |auf )?(?P<when>.+)"
)


def _reminders(tx: Tx, row: InboxRow, argument: str) -> str | None:
    usage = _("To change one: `/reminders move 3 friday 9:00` or `/reminders cancel 3`.")
    if not argument:
        lines = [f"- {reminders.line(tx, each)}" for each in reminders.upcoming(tx)]
        return "\n".join([*lines, "", usage]) if lines else _("No reminders are coming up.")
    if not (asked := _CHANGE.fullmatch(" ".join(argument.lower().split()))):
        return f"{_('I changed nothing.')} {usage}"
    key, source = f"answer:{row.id}", f"inbox:{row.id}"
    reminder = snoozing.resolve_reminder(tx, int((asked["cancel"] or asked["move"])[:10]))
    if asked["cancel"]:
        changed = snoozing.cancel(tx, reminder, key, row.channel, source=source)
    else:
        was = snoozing.time_to_move_from(tx, reminder)
        schedule = parse_move(asked["when"], now := tx.local(row.sent_at), was)
        if isinstance(schedule, Recurring):
            schedule = retiming.in_step(schedule, asked["when"], reminder.rule, now)
        changed = snoozing.change(tx, reminder, None, schedule, source=source)
    asked_at = row.sent_at if asked["move"] else None
    reminders.confirm(tx, key, changed, row.channel, recorded=False, asked_at=asked_at)
    return None


COMMANDS = [
    Command(
        "remind",
        remind.handle,
        remind.usage,
        aliases=["remindme", "erinnere", "erinner"],
        group=MenuGroup.EVERYDAY,
        harmless=True,
        fallback=remind.without_model,
    ),
    Command(
        "reminders",
        _reminders,
        lambda: _("List, move or cancel reminders"),
        aliases=["erinnerungen"],
        group=MenuGroup.EVERYDAY,
        harmless=True,
    ),
]
