"""Own work: once a day, a specialist prepares a piece of the owner's top priority."""

from collections.abc import Sequence

from sqlalchemy import select

from bot.agent import runs
from bot.agent.fence import as_outside
from bot.agent.runs import agent_title
from bot.agent.task_kinds import TaskKind
from bot.features.routines import unattended
from bot.features.routines.night import nights
from bot.features.team import privacy, reports, tasks
from bot.features.team.tasks import Order, TaskState
from bot.features.todos import todos
from bot.scheduler import jobs
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import TodoRow
from config.tables.team import TaskRow
from config.tables.team import tasks as tasks_table
from guard import rules
from guard.payloads import Kind, Message
from guard.text import literal

MOST_PIECES = 3
_DAYTIME = range(9, 18)
_LONGEST_FINDING = 3000
_BRIEF = """Goal: {priority}

This is the owner's top priority. Prepare one small, useful piece of it: facts, options, an \
outline or a draft. You only prepare; the owner decides and acts. Write in the priority's language.
Deliverable: that piece, with its main point first.
Done when: it brings the priority one step further and repeats no earlier piece."""


def has_work(tx: Tx) -> bool:
    if not (tx.settings.own_work and tx.settings.own_work_budget and _is_daytime(tx)):
        return False
    if not (ranked := todos.priorities(tx)):
        return False
    return len(_pieces(tx, ranked[0])) < MOST_PIECES and not _is_busy(tx)


def carry_out(tx: Tx) -> None:
    priority, today = todos.priorities(tx)[0], tx.local().date()
    earlier, key = _pieces(tx, priority), f"own_work:{priority.id}"
    brief, budget = _BRIEF.format(priority=priority.text), tx.settings.own_work_budget
    try:
        specialist = unattended.fitting(tx.home, priority.text)
        order = Order(specialist, brief, budget, priority.outside, purpose=KIND.purpose)
        task = unattended.start(tx, f"{key}:{today}", order, f"todo:{priority.id}")
    except (UserError, OSError) as error:
        text = _("⚠️ I cannot work ahead on your top priority. {cause}")
        message = Message(text=text.format(cause=literal(str(error))))
        unattended.report(tx, f"{key}:hindered", message, kind=Kind.UNPROMPTED)
    else:
        _pass_on(tx, earlier, task)


def _pass_on(tx: Tx, earlier: Sequence[TaskRow], task: TaskRow) -> None:
    """Give the task the earlier pieces, but for those that would bring private data into it."""
    is_private = privacy.holds_private_data(tx, task)
    for piece in earlier:
        work = reports.work_of(tx, piece)[:_LONGEST_FINDING]
        if work and (is_private or not privacy.holds_private_data(tx, piece)):
            text = (
                f"# An earlier piece ({piece.state})\n{as_outside(work) if piece.outside else work}"
            )
            tasks.add_material(tx, tx.get(tasks_table, task.id), text, outside=piece.outside)
            tx.derive(f"task:{task.id}", *tasks.sources(piece))


def ask(tx: Tx, task: TaskRow, key: str, question: Message, sources: Sequence[str]) -> None:
    """Post a task's question as unprompted, since the owner has not asked for the work."""
    unattended.report(tx, key, question, sources, Kind.UNPROMPTED)


def finished(tx: Tx, task: TaskRow, message: Message) -> None:
    """Post a short note on the piece, as an unprompted message."""
    if task.state == TaskState.STOPPED:
        return tasks.post_closing(tx, task, message)
    lead = _("🌱 {agent} has worked ahead on “{priority}”: {verdict} `/tasks {id}`").format(
        agent=agent_title(task.agent),
        priority=literal(tasks.headline(task.brief)),
        verdict=unattended.verdict(tx, task),
        id=task.id,
    )
    # Without its file, which a briefing could not take along.
    brief = Message(text=f"{lead}\n{unattended.excerpt(tx, task)}".strip(), outside=task.outside)
    return tasks.post_closing(tx, task, brief, Kind.UNPROMPTED)


def _is_daytime(tx: Tx) -> bool:
    return tx.local().hour in _DAYTIME and not (nights.tonight(tx) or rules.quiet_until(tx))


def _is_busy(tx: Tx) -> bool:
    """True while a job or turn is open, or an earlier piece waits for its answer."""
    unanswered = any(task.purpose == KIND.purpose for task in tasks.open_ones(tx))
    return bool(unanswered or jobs.unfinished(tx) or runs.open_turn(tx))


def _pieces(tx: Tx, priority: TodoRow) -> Sequence[TaskRow]:
    its_own = tasks_table.c.key.startswith(f"own_work:{priority.id}:", autoescape=True)
    return tx.rows(select(tasks_table).where(its_own).order_by(tasks_table.c.id))


KIND = TaskKind("own_work", keeps_result=True, ask=ask, deliver=finished)
