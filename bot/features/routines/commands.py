"""`/routines`."""

from collections.abc import Callable

from bot.agent import answering
from bot.agent.cards import changes
from bot.agent.runs import agent_title
from bot.features.routines import clock, files, orders, register
from bot.features.routines.writes import PutRoutine
from config.core import Tx
from config.errors import UserError
from config.i18n import _, dollars
from config.tables import InboxRow
from config.tables.routines import RoutineRow, routines
from guard.payloads import Message, fingerprint
from guard.text import literal


def handle(tx: Tx, row: InboxRow, argument: str) -> str | None:
    register.refresh(tx)
    verb, _space, name = argument.strip().partition(" ")
    if not (action := _ACTIONS.get(verb.lower())):
        return _list(tx, row)
    file = files.find(tx.home, name)
    if not (file and (routine := tx.find(routines, file=file, gone=False))):
        raise UserError(_("There is no such routine. /routines lists them."))
    if text := action(tx, row, routine):
        answering.post(tx, row, Message(text=text), [f"routine:{routine.id}"])
    return None


def _list(tx: Tx, row: InboxRow) -> str | None:
    if not (present := register.present(tx)):
        return _("There are no routines. Tell me what to do regularly, and when.")
    usage = _("`/routines pause NAME`, and likewise `resume`, `run` and `remove`.")
    lines = [f"- {_line(tx, routine)}" for routine in present]
    message = Message(text="\n".join([*lines, "", usage]))
    answering.post(tx, row, message, [f"routine:{routine.id}" for routine in present])
    return None


def _line(tx: Tx, routine: RoutineRow) -> str:
    title = register.title(routine.file)
    try:
        definition = files.parse(routine.file, text := files.read(tx.home, routine.file) or "")
        schedule = register.schedule_of(tx, routine.file, text, definition.schedule)
        orders.check_tools(tx, routine.file, definition)
    except UserError as error:
        return f"{title} – ⚠️ {literal(str(error))}"
    when = register.when(tx, schedule.rule, paused=routine.paused)
    return f"{title} – {when} ({agent_title(definition.agent)}, ≤ {dollars(definition.budget)})"


def _pause(tx: Tx, row: InboxRow, routine: RoutineRow) -> str:
    register.pause(tx, routine, "owner")
    return f"⏸ {_line(tx, tx.get(routines, routine.id))}"


def _resume(tx: Tx, row: InboxRow, routine: RoutineRow) -> str:
    register.resume(tx, routine)
    return f"🔁 {_line(tx, tx.get(routines, routine.id))}"


def _run(tx: Tx, row: InboxRow, routine: RoutineRow) -> str:
    if occurrence := clock.under_way(tx, routine):
        text = _("It is running already, as task #{id}. `/stop {id}` ends it.")
        return text.format(id=occurrence.task_id)
    task = clock.start(tx, routine, f"routine:{routine.id}:inbox:{row.id}", tx.now)
    text = _("🔁 {name} runs now, as task #{id}.")
    return text.format(name=register.title(routine.file), id=task.id)


def _remove(tx: Tx, row: InboxRow, routine: RoutineRow) -> None:
    file, text = routine.file, files.read(tx.home, routine.file)
    changes.begin(
        tx,
        f"answer:{row.id}",
        PutRoutine(file=file, text=None, replaces=fingerprint(text)),
        done=_("Routine removed: {name}").format(name=register.title(file)),
        undo=PutRoutine(file=file, text=text, replaces=fingerprint(None)),
        channel=row.channel,
        source=f"inbox:{row.id}",
        outside=False,
    )


_ACTIONS: dict[str, Callable[[Tx, InboxRow, RoutineRow], str | None]] = {
    **dict.fromkeys(("pause", "pausieren"), _pause),
    **dict.fromkeys(("resume", "fortsetzen", "weiter"), _resume),
    **dict.fromkeys(("run", "starten", "jetzt"), _run),
    **dict.fromkeys(("remove", "delete", "entfernen", "löschen"), _remove),
}
