"""Chat commands. None needs a model."""

import re
from collections.abc import Callable
from difflib import get_close_matches

from sqlalchemy import select

from bot.agent import runs
from bot.agent.cards import board
from bot.agent.incoming import UNANSWERED, InputState
from bot.features.alerts import commands as inbox_commands
from bot.features.briefings import briefings, overview
from bot.features.briefings.briefings import Slot
from bot.features.files import commands as files
from bot.features.mcp import commands as mcp
from bot.features.oversight import weekly
from bot.features.reminders import remind, reminders, snoozing
from bot.features.routines import commands as routines
from bot.features.routines.night import commands as night
from bot.features.routines.night import shift
from bot.features.skills import commands as skills
from bot.features.team import commands as team
from bot.features.team import tasks
from bot.features.todos import todos
from bot.features.watching import commands
from bot.memory import commands as memory
from bot.memory.forgetting import choosing
from bot.memory.forgetting import request as forgetting
from bot.pipeline import conversation, pausing, reports
from bot.scheduler import retiming
from bot.scheduler.schedule import Recurring
from bot.scheduler.times.phrases import parse_move
from config.core import Row, Tx
from config.errors import UserError
from config.i18n import _
from config.providers import Tier
from config.tables import inbox
from guard import approvals, audit, outbox, pause
from guard.text import literal

Finish = Callable[[Tx, Row], str | None]
"""Acts on an input under the write lock, and returns what to tell the owner."""

_COMMAND = re.compile(r"\s*/([a-zA-Z_]+)(?:@\w+)?[.,:!?]?(?:\s+(.*))?", re.DOTALL)
_OTHER_NAMES = {
    other: name
    for name, others in {
        "remind": "remindme erinnere erinner",
        "reminders": "erinnerungen",
        "todos": "todo",
        "brief": "briefing",
        "files": "dateien",
        "forget": "vergiss",
        "stop": "stopp",
        "cost": "costs kosten",
        "help": "hilfe",
    }.items()
    for other in others.split()
}
_BUTTON_NAMES = ("undo", "done", "snooze", "send", "approve", "edit", "discard")
_WITHOUT_ARGUMENT = ("todos", "approvals", "pause", "resume", "new", "status", "cost")
_REMINDER_CHANGE = re.compile(
    r"(?:cancel|delete|remove|lösch(?:en?)?) #?(?P<cancel>\d+)\.?"
    r"|(?:move|verschieb(?:en?)?) #?(?P<move>\d+) (?:to |auf )?(?P<when>.+)"
)
_MOST_CARDS = 10
_NIGHT_ENDS = 5
_SLOTS = {
    **dict.fromkeys(("morning", "morgen", "morgens"), Slot.MORNING),
    **dict.fromkeys(("evening", "abend", "abends"), Slot.EVENING),
}


def menu() -> dict[str, str]:
    return {
        "remind": _("Set a reminder: /remind tomorrow 9:00 call the dentist"),
        "reminders": _("List, move or cancel reminders"),
        "todos": _("Show priorities and to-dos"),
        "approvals": _("Show the cards that wait for your tap"),
        "tasks": _("Show the team's task board"),
        "files": _("Find and fetch the files that I keep"),
        "routines": _("List, pause or run routines"),
        "tonight": _("Show or add to the night shift's list"),
        "followups": _("What I am waiting for on your behalf"),
        "urgent": _("What may interrupt you"),
        "watch": _("The feeds, pages and topics that I follow"),
        "week": _("What the controls did this week"),
        "skills": _("List, remove or roll back skills"),
        "mcp": _("List MCP servers, and say which tools need no tap"),
        "brief": _("Get today's briefing now"),
        "memory": _("Show, search or correct what I remember"),
        "why": _("What my last answer rested on"),
        "forget": _("Erase something for good: /forget my old address"),
        "stop": _("Stop what I am doing"),
        "pause": _("Halt all background work and outward action"),
        "resume": _("Carry on after /pause"),
        "new": _("Start a fresh conversation"),
        "deep": _("Ask the strongest model"),
        "status": _("What is connected, running and waiting"),
        "cost": _("What I have spent"),
        "help": _("Show this list"),
    }


def is_command(tx: Tx, row: Row) -> bool:
    """An edit never runs a command again, and the rest of a split paste is none."""
    if row.outside or row.edit_of or not (command := _COMMAND.fullmatch(row.text)):
        return False
    pasting = select(inbox.c.id).where(
        inbox.c.state == InputState.WAITING, inbox.c.wait_until > tx.now
    )
    return _name(command[1]) in _HANDLERS or not tx.value(pasting)


def name_in(text: str) -> str | None:
    """Return the name of the known command that `text` is, if it is one."""
    command = _COMMAND.fullmatch(text)
    return _name(command[1]) if command and _name(command[1]) in _HANDLERS else None


def reminder_in(row: Row) -> str:
    """Return the argument if the owner's input is a `/remind`, and "" otherwise."""
    command = None if row.outside or row.edit_of else _COMMAND.fullmatch(row.text)
    return (command[2] or "").strip() if command and _name(command[1]) == "remind" else ""


def question_in(row: Row) -> str:
    """The words for the model: after `/deep`, the rest."""
    command = _COMMAND.fullmatch(row.text) if row.tier else None
    return command[2] if command and command[2] else str(row.text)


def handle(tx: Tx, row: Row) -> str | None:
    command = _COMMAND.fullmatch(row.text)
    assert command
    name, argument = _name(command[1]), (command[2] or "").strip()
    if name not in _HANDLERS:
        raise UserError(_unknown(name))
    answer = _HANDLERS[name](tx, row, argument)
    if argument and name in _WITHOUT_ARGUMENT:
        unheeded = _("/{name} takes no further words, so I have not acted on them.")
        return "\n\n".join(filter(None, (answer, unheeded.format(name=name))))
    return answer


def prepare(tx: Tx, row: Row) -> Finish:
    """Do the reading for a slow command. `tx` holds no lock, and must not write."""
    command = _COMMAND.fullmatch(row.text)
    if not (command and (read := _SLOW.get(_name(command[1])))):
        return _leave_to_a_turn  # It was edited while it waited.
    return read(tx, row, (command[2] or "").strip())


def _leave_to_a_turn(tx: Tx, row: Row) -> None:
    tx.update(inbox, row.id, state=InputState.WAITING)


def _name(typed: str) -> str:
    return _OTHER_NAMES.get(typed.lower(), typed.lower())


def _unknown(name: str) -> str:
    if name in _BUTTON_NAMES:
        return _("That is a button, not a command. You find it under the message it belongs to.")
    if near := get_close_matches(name, [*menu(), *_OTHER_NAMES], n=2, cutoff=0.75):
        meant = _(" or ").join(dict.fromkeys(f"/{_name(each)}" for each in near))
        text = _("I do not know /{name}. Did you mean {commands}?")
        return text.format(name=literal(name), commands=meant)
    return _("I do not know /{name}. /help lists the commands.").format(name=literal(name))


def _introduction() -> str:
    return _(
        "I am Ivy. Just write to me: I help with reminders, to-dos, mail, calendar and the web. "
        "Nothing goes to anyone else without your tap."
    )


def _start(tx: Tx, row: Row, argument: str) -> str:
    first_steps = _(
        "Try `/remind in 2 minutes tea`. /status shows what is connected, and /help all commands."
    )
    return f"{_introduction()}\n\n{first_steps}"


def _help(tx: Tx, row: Row, argument: str) -> str:
    lines = {name: f"/{name} – {text}" for name, text in menu().items()}
    asked = lines.get(_name(argument.removeprefix("/")))
    return asked or "\n".join([_introduction(), "", *lines.values()])


def _remind(tx: Tx, row: Row, argument: str) -> None:
    if not argument:
        raise UserError(menu()["remind"])
    remind.handle(tx, row, argument)


def _reminders(tx: Tx, row: Row, argument: str) -> str | None:
    usage = _("To change one: `/reminders move 3 friday 9:00` or `/reminders cancel 3`.")
    if not argument:
        lines = [f"- {reminders.line(tx, each)}" for each in reminders.upcoming(tx)]
        return "\n".join([*lines, "", usage]) if lines else _("No reminders are coming up.")
    if not (asked := _REMINDER_CHANGE.fullmatch(" ".join(argument.lower().split()))):
        return f"{_('I changed nothing.')} {usage}"
    key, source = f"answer:{row.id}", f"inbox:{row.id}"
    reminder = snoozing.resolve_reminder(tx, int((asked["cancel"] or asked["move"])[:10]))
    if asked["cancel"]:
        changed = snoozing.cancel(tx, reminder, key, row.channel, source=source)
    else:
        was = snoozing.time_in_mind(tx, reminder)
        schedule = parse_move(asked["when"], now := tx.local(row.sent_at), was)
        if isinstance(schedule, Recurring):
            schedule = retiming.in_step(schedule, asked["when"], reminder.rule, now)
        changed = snoozing.change(tx, reminder, None, schedule, source=source)
    asked_at = row.sent_at if asked["move"] else None
    reminders.confirm(tx, key, changed, row.channel, recorded=False, asked_at=asked_at)
    return None


def _approvals(tx: Tx, row: Row, argument: str) -> str | None:
    waiting = approvals.undecided(tx)
    for approval in waiting[:_MOST_CARDS]:
        board.show(tx, f"answer:{row.id}:{approval.id}", approval, row.channel, recorded=True)
    if (rest := len(waiting) - _MOST_CARDS) > 0:
        return _("…and {count} more.").format(count=rest)
    return None if waiting else _("Nothing waits for your tap.")


def _brief(tx: Tx, row: Row, argument: str) -> str:
    if argument and argument.lower() not in _SLOTS:
        return _("Use /brief, `/brief morning` or `/brief evening`.")
    slot = _SLOTS[argument.lower()] if argument else briefings.current_slot(tx)
    too_early = not argument and tx.local().hour < _NIGHT_ENDS  # To use up the morning's.
    if too_early or pause.since(tx):
        return _as_things_stand(tx, slot)
    coming, words = briefings.request_now(tx, slot, row.channel)
    if coming:
        return words
    return f"{words} {_('This is how things stand now:')}\n\n{_as_things_stand(tx, slot)}"


def _as_things_stand(tx: Tx, slot: Slot) -> str:
    """A command cannot wait for a server, and a day must not look free for that reason."""
    text = overview.gather(tx, slot).text
    if tx.settings.mail_imap_url or reports.calendars(tx):
        text += f"\n\n{_('This leaves out calendar and mail. Ask me, and I will look.')}"
    return text


def _forget(tx: Tx, row: Row, argument: str) -> None:
    if choosing.is_choice(argument):  # At once, so that no tap on the old card can come between.
        choosing.handle(tx, row, argument)
    else:
        tx.update(inbox, row.id, state=InputState.PREPARING)


def _stop(tx: Tx, row: Row, argument: str) -> str | None:
    if named := re.fullmatch(r"(?:task |auftrag )?#?(\d+)\.?", argument, re.IGNORECASE):
        if (task := tasks.by_id(tx, int(named[1][:10]))) not in tasks.open_ones(tx):
            return _("Task #{id} is not running.").format(id=task.id)
        team.stop(tx, task)
        return None
    if argument.lower() not in ("", "all", "alle", "alles") and tasks.open_ones(tx):
        return _("I stopped nothing. Use `/stop 3` for one task, or /stop for everything.")
    for task in (running := tasks.open_ones(tx)):
        team.stop(tx, task)
    night_stopped = not running and shift.call_off(tx)
    waiting = inbox.update().where(inbox.c.state.in_(UNANSWERED))
    dropped = tx.change(waiting.values(state=InputState.DROPPED))
    turn = runs.open_turn(tx)
    approved = approvals.under_way(tx)
    if not (turn or dropped or approved or night_stopped):
        return None if running else _("There is nothing to stop.")
    words = [_("Stopped.")]
    if dropped:
        words.append(
            _("Messages I had not started on, and now will not: {count}.").format(count=dropped)
        )
    for approval in approved:
        outbox.withdraw(tx, approvals.outbox_key(approval))
        text = _("I am calling back “{title}” unless it is out already; its card will tell.")
        words.append(text.format(title=board.title(approval)))
    if turn:
        runs.end(tx, turn.id, "stopped")
        audit.record(tx, "owner", "stopped", f"run:{turn.id}")
        conversation.note_stopped(tx, turn.id)
        words.append(reports.already_done(tx, turn.id))
    return " ".join(words)


def _new(tx: Tx, row: Row, argument: str) -> str:
    conversation.restart(tx)
    return _("We start afresh. Your reminders, cards and what I remember stay as they are.")


def _deep(tx: Tx, row: Row, argument: str) -> str | None:
    if argument:
        tx.update(inbox, row.id, state=InputState.WAITING, tier=Tier.DEEP)
        return None
    tx.set_mark(conversation.NEXT_TIER, Tier.DEEP)
    return _("Your next message goes to the strongest model.")


_HANDLERS: dict[str, Callable[[Tx, Row, str], str | None]] = {
    "remind": _remind,
    "reminders": _reminders,
    "todos": lambda tx, row, argument: todos.listing(tx),
    "approvals": _approvals,
    "tasks": team.board,
    "files": files.handle,
    "routines": routines.handle,
    "tonight": night.handle,
    "followups": inbox_commands.followups,
    "urgent": inbox_commands.urgent,
    "watch": commands.handle,
    "week": weekly.handle,
    "skills": skills.handle,
    "mcp": mcp.handle,
    "brief": _brief,
    "memory": memory.memory,
    "why": memory.why,
    "forget": _forget,
    "stop": _stop,
    "pause": pausing.begin,
    "resume": pausing.end,
    "new": _new,
    "deep": _deep,
    "status": lambda tx, row, argument: reports.status(tx),
    "cost": lambda tx, row, argument: reports.cost(tx),
    "help": _help,
    "start": _start,
}
# Their work grows with all that is stored. The handler above leaves the input PREPARING.
_SLOW: dict[str, Callable[[Tx, Row, str], Finish]] = {
    "files": files.look,
    "forget": forgetting.search,
    "skills": skills.look,
}
