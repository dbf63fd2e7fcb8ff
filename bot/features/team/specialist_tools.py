"""The tools that work on a task's folder, and `ask_owner`. An agent's file says which it has."""

import asyncio
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Literal

from bot.agent import runs
from bot.agent.feature import kind_of
from bot.agent.fence import as_outside
from bot.agent.models import gateway
from bot.agent.models.prompt import FailureCause, ModelFailure
from bot.agent.outside import paging
from bot.agent.outside.paging import Wanted, Words, view_of
from bot.agent.outside.rewriting import refuse_lost_secret
from bot.agent.promises import ClaimKind
from bot.agent.runs import agent_title
from bot.agent.tool import Agents, Call, CallOutcome, Reading, Risk, tool
from bot.features.files import sums
from bot.features.team import folder, sandbox, tasks
from bot.features.team.sandbox import FileData
from bot.features.team.tasks import TaskState
from bot.readers.documents import cache
from bot.readers.documents.values import Mark, Order
from bot.readers.plain import rewritten
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from bot.system import lazy
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import jobs as jobs_table
from config.tables.team import TaskRow
from config.text import decoded, is_binary, storable
from guard import outbox
from guard.budget import CapReached
from guard.payloads import Kind, Message
from guard.text import literal

MOST_QUESTIONS = 3
_MOST_LISTED = 200
# Besides binary files.
_PARSED = (".pdf", ".xls", ".doc", ".rtf", ".eml", ".mbox", ".mht", ".mhtml")
LONGEST_PROMPT = 4000
_SUFFIXES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"RIFF": ".webp"}


@tool(risk=Risk.READ, agents=Agents.SPECIALIST)
async def list_files(call: Call) -> Reading:
    """List the files in your folder."""
    with call.run.core.read() as tx:
        task = tasks.of_run(tx, call.run.id)
        rows, outside = folder.present(tx, task), tasks.has_outside_text(tx, task)
    lines = [f"{row.path} ({len(row.content)} bytes)" for row in rows[:_MOST_LISTED]]
    text = "\n".join([*lines, "…" * (len(rows) > _MOST_LISTED)]).strip() or "It is empty."
    return Reading(text, outside=outside)


@tool(risk=Risk.READ, agents=Agents.SPECIALIST)
async def read_file(
    call: Call, path: str, page: int = 1, find: Words = "", part: Words = ""
) -> Reading:
    """Read a file in your folder. find searches it; part reads pages, rows or lines: "20-30"."""
    content, outside = _file(call, path)
    wanted, summing = Wanted(page, find, part), sum_file.name
    if not (path.lower().endswith(_PARSED) or is_binary(content)):  # Source is shown as source.
        text = await asyncio.to_thread(decoded, content)
        return await view_of(call, text, wanted, summing=summing, as_is=True, outside=outside)
    text = (await cache.document(call.run.core, path, "", content)).text
    reading = await view_of(call, text, wanted, summing=summing, as_is=True, outside=outside)
    return await paging.with_pictures(call, reading, content)


@tool(risk=Risk.READ, agents=Agents.SPECIALIST)
@sums.with_usage
async def sum_file(
    call: Call,
    path: str,
    column: Words = "",
    where: sums.Several | None = None,
    group_by: sums.Several | None = None,
    part: Words = "",
    decimal: Mark | None = None,
    dates: Order | None = None,
) -> Reading:
    """path: in your folder."""
    content, outside = _file(call, path)
    question = sums.parse_question(column, where, group_by, part, decimal, dates)
    document = await cache.document(call.run.core, path, "", content)
    return Reading(await sums.answer(call, document, question), outside=outside)


def _file(call: Call, path: str) -> tuple[bytes, bool]:
    """Return a file of the task's folder, and whether it may hold outside text."""
    with call.run.core.read() as tx:
        task = tasks.of_run(tx, call.run.id)
        if (content := folder.get(tx, task, path)) is None:
            raise UserError("There is no such file. See list_files.")
        return content, tasks.has_outside_text(tx, task)


@tool(risk=Risk.LOCAL, reruns=True, agents=Agents.SPECIALIST, proves=[ClaimKind.TODO])
async def write_file(call: Call, path: str, text: str, append: bool = False) -> None:
    """Write a text file in your folder. Write a long one in parts, with append."""
    with call.run.write() as tx:
        task = tasks.of_run(tx, call.run.id)
        before = folder.get(tx, task, path) or b""
        if is_binary(before):
            if append:
                raise UserError("That is no text file, so nothing can be added to it.")
            before = b""
        if not append:
            refuse_lost_secret(call, text, decoded(before))
        content = rewritten(decoded(before) * append + storable(text), before)
        folder.put(tx, task, path, content, executable=content.startswith(b"#!"))
        call.record(tx, CallOutcome.CHANGED, f"Written, {len(content)} bytes.")


@tool(risk=Risk.LOCAL, agents=Agents.SPECIALIST)
async def ask_owner(call: Call, question: str) -> None:
    """Have Ivy ask the owner, and wait. Only where a wrong guess would waste the work, and three
    times at most."""
    with call.run.write() as tx:
        task = tasks.of_run(tx, call.run.id)
        outcomes = [runs.receipt(tx, each).outcome for each in tasks.runs_of(tx, task)]
        asked = outcomes.count(tasks.ASKED)
        if asked >= MOST_QUESTIONS or not 0 < len(question := storable(question).strip()) <= 1000:
            raise UserError(
                f"At most {MOST_QUESTIONS} short questions. Go on, and name your guess."
            )
        call.record(tx, CallOutcome.CHANGED, "Asked.")
        runs.end(tx, call.run.id, tasks.ASKED)
        assert task.job_id
        jobs.end(tx, tx.get(jobs_table, task.job_id), JobState.DONE, "asked")
        outside = task.outside or call.tainted
        tasks.change(tx, task, state=TaskState.WAITING, question=question, outside=outside)
        text = _(
            "❓ {agent} asks about task #{id}: {question}\n\nJust answer me, and I pass it on."
        )
        text = text.format(agent=agent_title(task.agent), id=task.id, question=literal(question))
        sources = [call.source, f"task:{task.id}"]
        message = Message(text=text, outside=outside)
        if ask := kind_of(tx, task).ask:
            ask(tx, task, call.key, message, sources)
        else:
            outbox.post(tx, call.key, Kind.RESULT, message, channel=task.channel, sources=sources)


@tool(risk=Risk.LOCAL, reruns=True, agents=Agents.SPECIALIST)
async def run_command(call: Call, command: str) -> None:
    """Run a shell command in your folder. No network; at most 2 minutes."""
    if not (command := storable(command).strip()):
        raise UserError("Give a command.")
    with call.run.core.read() as tx:
        task = tasks.of_run(tx, call.run.id)
        before = {
            row.path: FileData(row.content, row.executable) for row in folder.present(tx, task)
        }
    ran = await sandbox.run(["sh", "-c", command], before)
    output = as_outside(ran.output) if task.outside and ran.output else ran.output
    with call.run.write() as tx:
        _store_changes(tx, task, before, ran.files)
        call.record(tx, CallOutcome.CHANGED, f"exit {ran.status}\n{output}", outside=task.outside)


def _store_changes(
    tx: Tx, task: TaskRow, before: Mapping[str, FileData], after: Mapping[str, FileData]
) -> None:
    changed = {path: file for path, file in after.items() if before.get(path) != file}
    # Room first, so that the folder is never over its limits on the way.
    for path in before.keys() - (after.keys() - changed.keys()):
        folder.put(tx, task, path, None)
    for path, file in changed.items():
        folder.put(tx, task, path, file.content, executable=file.executable)


@tool(risk=Risk.LOCAL, agents=Agents.SPECIALIST)
async def make_chart(
    call: Call,
    path: str,
    kind: Literal["bar", "line", "pie", "scatter"],
    title: str,
    labels: list[str | int | float],
    series: list[list[float]],
    names: list[str] | None = None,
) -> None:
    """Draw a PNG. series: lists, a value per label (scatter: labels are x). names: of series."""
    path, names = folder.checked(path), [storable(name) for name in names or [] if name.strip()]
    if len(series) > 1 and not len(series) == len(names) == len(set(names)):
        raise UserError("Give each series a name of its own.")
    named = dict(zip(names or [""], series, strict=False))
    charts = await lazy.load("bot.features.team.charts")
    texts = [storable(str(label)) for label in labels]
    png, legible = await asyncio.to_thread(charts.draw, kind, storable(title), texts, named)
    _store_picture(
        call, path, png, "" if legible else " The font lacks some letters; they show as boxes."
    )


@tool(risk=Risk.LOCAL, needs=lambda settings: settings.image_model, agents=Agents.SPECIALIST)
async def make_image(call: Call, path: str, prompt: str) -> None:
    """Have a picture made from text alone; you cannot see it. Each one costs money."""
    path, endpoint = folder.checked(path), call.run.core.settings.painter()
    if not (endpoint and 0 < len(prompt := storable(prompt).strip()) <= LONGEST_PROMPT):
        raise UserError(f"Describe the picture in at most {LONGEST_PROMPT} characters.")
    call.tap_if_tainted(path, prompt)  # The provider reads the prompt. In a task there is no card.
    match await gateway.paint(call.run, endpoint, prompt):
        case CapReached():
            raise UserError("A picture could go over the budget. Do without, and say so.")
        case ModelFailure(FailureCause.DECLINED):
            raise UserError("The provider declined this picture.")
        case ModelFailure(cause):
            raise UserError(f"The model in IVY_IMAGE_MODEL failed ({cause}). Say so.")
        case bytes(content):
            _store_picture(call, path, content)


def _store_picture(call: Call, path: str, content: bytes, note: str = "") -> None:
    suffix = next((name for start, name in _SUFFIXES.items() if content.startswith(start)), None)
    if suffix is None:
        raise UserError("The model in IVY_IMAGE_MODEL sent no PNG, JPEG or WebP file. Say so.")
    path = PurePosixPath(path).with_suffix(suffix).as_posix()
    with call.run.write() as tx:
        folder.put(tx, tasks.of_run(tx, call.run.id), path, content)
        call.record(tx, CallOutcome.CHANGED, f"Saved as {path}.{note}")
