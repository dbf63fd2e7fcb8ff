"""What came of an occurrence, and whether it left what its routine declared."""

from enum import StrEnum
from fnmatch import fnmatchcase

from bot.agent import runs
from bot.agent.task_kinds import Fault
from bot.agent.tool import NOTHING_TO_ADD, CallOutcome
from bot.features.routines.files import Expected
from bot.features.team import folder, tasks
from config.core import Core, Row, Tx
from config.i18n import _
from config.tables.routines import occurrences


class RoutineOutcome(StrEnum):
    OPEN = "open"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    NOT_STARTED = "not_started"
    """Its file or its agent could not be used."""
    BUSY = "busy"
    """Skipped, since the run before it was still open."""
    OVERTAKEN = "overtaken"
    """Skipped, with any that followed it, since a later one was due already."""


def said(work: str) -> str:
    """Return the answer for the owner, which is empty if there is nothing to report."""
    text = work.strip()
    return "" if text.strip("*`. ").lower() == NOTHING_TO_ADD else text.removesuffix(NOTHING_TO_ADD)


def missing(tx: Tx, task: Row, work: str) -> list[str]:
    """Return a sentence for each declared result that the receipts do not show."""
    if not (occurrence := tx.find(occurrences, task_id=task.id)):
        return []
    expected = Expected(**occurrence.expected)
    made = [row.path.lower() for row in folder.made(tx, task) if row.content]
    called = {
        tool
        for run_id in tasks.runs_of(tx, task, task.agent)
        for tool, outcome in runs.receipt(tx, run_id).tools
        if outcome in (CallOutcome.READ, CallOutcome.CHANGED)
    }
    silent = expected.message == "always" and not said(work)
    return [
        *([_("The routine left no message.")] if silent else []),
        *(
            _("The file {name} does not exist.").format(name=name)
            for name in expected.files
            if not any(path == name.lower() or fnmatchcase(path, name.lower()) for path in made)
        ),
        *(
            _("No call of {tool} succeeded.").format(tool=tool)
            for tool in expected.calls
            if tool not in called
        ),
    ]


async def faults(core: Core, task: Row, work: str) -> list[Fault]:
    with core.read() as tx:
        texts = missing(tx, task, work)
    mistake = "Left out a result that the routine declares"
    return [Fault(text, mistake, "Follow the whole brief.") for text in texts]
