"""What a task has to show: its answer, its files, its cost and the calls that were refused."""

import io
import mimetypes
import re
import zipfile
from collections.abc import Mapping
from pathlib import PurePosixPath

from sqlalchemy import select

from bot.agent import transcript, workspace
from bot.agent.models.prompt import ToolCall
from bot.agent.tool import CallOutcome
from bot.features.team import costs, folder, tasks
from bot.features.team.agents import IVY_AT_WORK
from bot.pipeline import honesty
from bot.readers.plain import rewritten
from config.core import Tx
from config.i18n import _, ngettext
from config.tables import audit, files, messages, tool_calls
from config.tables.team import TaskRow
from config.text import decoded
from guard.text import verbatim

_MOST_LISTED = 20
_LONGEST_ARGUMENTS = 300
_HANDOVER = re.compile(r"(?:^[*_# ]*|(?<=[.!] ))Handover[*_]*:[*_]*\s*(?=.*\Z)", re.MULTILINE)
_LONGEST_HANDOVER = 600


def split_report(report: str) -> tuple[str, str]:
    """Split an answer into the work and the handover, which is its last line."""
    mark = _HANDOVER.search(report := report.strip())
    if not mark or len(report) - mark.end() > _LONGEST_HANDOVER:
        return report, ""
    return report[: mark.start()].strip(), report[mark.end() :].strip()


def report_of(tx: Tx, task: TaskRow) -> tuple[str, str]:
    """Return the work and the handover of the task's latest answer."""
    report = tx.find(messages, id=task.report_id) if task.report_id else None
    return split_report(report.text if report else "")


def work_of(tx: Tx, task: TaskRow) -> str:
    return report_of(tx, task)[0]


def file_of(tx: Tx, task: TaskRow) -> int | None:
    """Store what an ended task has made as one file, and return its id."""
    if not (task.ended_at and (made := folder.made(tx, task))):
        return None
    contents = {row.path: bytes(row.content) for row in made}
    file_id, _name = store_as_one_file(tx, contents, f"task-{task.id}.zip", outside=task.outside)
    tx.derive(f"file:{file_id}", f"task:{task.id}")
    return file_id


def corrected(tx: Tx, task: TaskRow, work: str) -> str:
    """Return the work, with a line under it if it claims more than the task has done."""
    passive = task.agent != IVY_AT_WORK  # In a routine, Ivy tells of others' mail and bookings.
    facts = honesty.missing_from(tx, tasks.runs_of(tx, task, task.agent), work, passive=passive)
    return f"{work}\n\n{_('ℹ️ In this task: {facts}.').format(facts=facts)}" if facts else work


def cost_line(tx: Tx, task: TaskRow) -> str:
    return _("Cost: {amount}.").format(amount=costs.in_words(costs.spent(tx, task)))


def refusal_notice(tx: Tx, task: TaskRow) -> str:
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


def refusal_listing(tx: Tx, task: TaskRow) -> str:
    """Return the refused calls as a block of code, in which no address is a link."""
    calls = _refused(tx, task)[:_MOST_LISTED]
    lines = [
        f"{call.name} {' '.join(call.arguments.split())[:_LONGEST_ARGUMENTS]}" for call in calls
    ]
    return f"{_('Held back:')}\n{verbatim(chr(10).join(lines))}" if lines else ""


def _refused(tx: Tx, task: TaskRow) -> list[ToolCall]:
    """Return the calls that only the owner's tap could have allowed."""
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


def store_as_one_file(
    tx: Tx, made: Mapping[str, bytes], zip_name: str, *, outside: bool
) -> tuple[int, str]:
    """Store the files, zipped if there are several, and return the file's id and name."""
    contents = {path: defused(path, content) for path, content in made.items()}
    path, content = next(iter(contents.items()))
    name = PurePosixPath(path).name
    if len(contents) > 1 or not content:  # Platforms refuse an empty file.
        name, content = zip_name, _zipped(contents)
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    values = {"name": name, "media_type": media_type, "content": content, "outside": outside}
    return tx.insert(files, at=tx.now, **values), name


def defused(path: str, content: bytes) -> bytes:
    """Return the content without spreadsheet formulas, if it is CSV or TSV."""
    if not path.lower().endswith((".csv", ".tsv")):
        return content
    safe = workspace.without_formulas(text := decoded(content))
    return content if safe == text else rewritten(safe, content)


def _zipped(contents: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in contents.items():
            archive.writestr(path, content)
    return packed.getvalue()
