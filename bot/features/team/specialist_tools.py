"""What specialists can do. Their files say which of it each may."""

import asyncio

from bot.agent import runs, scans
from bot.agent.feature import kind_of
from bot.agent.paging import Wanted, Words, view_of
from bot.agent.rewriting import refuse_lost_secret
from bot.agent.tool import Agents, Call, CallOutcome, Reading, Risk, tool
from bot.features.files.sums import sum_file
from bot.features.team import agents, folder, tasks
from bot.features.team.tasks import TaskState
from bot.readers.documents import parsed
from bot.readers.rewriting import rewritten
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.errors import UserError
from config.i18n import _
from config.tables import jobs as jobs_table
from config.text import decoded, is_binary, storable
from guard import outbox
from guard.payloads import Kind, Message
from guard.text import literal

MOST_QUESTIONS = 3
_MOST_LISTED = 200
# Besides binary files.
_PARSED = (".pdf", ".xls", ".doc", ".rtf", ".eml", ".mbox", ".mht", ".mhtml")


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
    with call.run.core.read() as tx:
        task = tasks.of_run(tx, call.run.id)
        if (content := folder.get(tx, task, path)) is None:
            raise UserError("There is no such file. See list_files.")
        outside = tasks.has_outside_text(tx, task)
    wanted, summing = Wanted(page, find, part), sum_file.name
    if not (path.lower().endswith(_PARSED) or is_binary(content)):  # Source is shown as source.
        text = await asyncio.to_thread(decoded, content)
        return await view_of(call, text, wanted, summing=summing, as_is=True, outside=outside)
    text = (await parsed.document(call.run.core, path, "", content)).text
    reading = await view_of(call, text, wanted, summing=summing, as_is=True, outside=outside)
    return await scans.with_pictures(call, reading, content)


@tool(risk=Risk.LOCAL, reruns=True, agents=Agents.SPECIALIST)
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
        jobs.end(tx, tx.get(jobs_table, task.job_id), JobState.DONE, "asked")
        outside = task.outside or call.tainted
        tasks.change(tx, task, state=TaskState.WAITING, question=question, outside=outside)
        text = _(
            "❓ {agent} asks about task #{id}: {question}\n\nJust answer me, and I pass it on."
        )
        text = text.format(agent=agents.title(task.agent), id=task.id, question=literal(question))
        sources = [call.source, f"task:{task.id}"]
        message = Message(text=text, outside=outside)
        if ask := kind_of(tx, task).ask:
            ask(tx, task, call.key, message, sources)
        else:
            outbox.post(tx, call.key, Kind.RESULT, message, channel=task.channel, sources=sources)
