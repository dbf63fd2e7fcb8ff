"""The calls of a task that were refused because only the owner's tap could have allowed them."""

from sqlalchemy import select

from bot.agent import transcript
from bot.agent.models.prompt import ToolCall
from bot.agent.tool import CallOutcome
from bot.features.team import tasks
from config.core import Row, Tx
from config.i18n import _, ngettext
from config.tables import audit, tool_calls
from guard.text import verbatim

_MOST_LISTED = 20
_LONGEST = 300


def notice(tx: Tx, task: Row) -> str:
    """Return the line for the task's closing message, if anything was refused."""
    if not (count := len(_refused(tx, task))):
        return ""
    text = ngettext(
        "⚠️ I held back {count} request that the brief does not ask for, as it could pass on "
        "private data or come from someone else's text. `/tasks {id}` shows it.",
        "⚠️ I held back {count} requests that the brief does not ask for, as they could pass on "
        "private data or come from someone else's text. `/tasks {id}` shows them.",
        count,
    )
    return text.format(count=count, id=task.id)


def listing(tx: Tx, task: Row) -> str:
    """Return them as a block of code, in which no address is a link."""
    calls = _refused(tx, task)[:_MOST_LISTED]
    lines = [f"{call.name} {' '.join(call.arguments.split())[:_LONGEST]}" for call in calls]
    return f"{_('Held back:')}\n{verbatim(chr(10).join(lines))}" if lines else ""


def _refused(tx: Tx, task: Row) -> list[ToolCall]:
    run_ids = tasks.runs_of(tx, task)
    query = select(tool_calls.c.result_id).where(
        tool_calls.c.run_id.in_(run_ids), tool_calls.c.outcome == CallOutcome.REFUSED
    )
    if not (failed := {result_id for (result_id,) in tx.rows(query)}):
        return []
    return [
        call
        for run_id in run_ids
        for block in transcript.of_run(tx, run_id)
        for call, result in zip(block.calls, block.results, strict=False)
        if result.id in failed
        and tx.find(
            audit, event="call_needs_tap", subject=f"message:{block.head.id}", reason=call.name
        )
    ]
