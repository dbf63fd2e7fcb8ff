"""What specialists can do. Their files say which of it each may."""

from pathlib import PurePosixPath

from bot.agenda import jobs
from bot.agenda.jobs import JobState
from bot.agent import runs
from bot.agent.tool import Call, CallOutcome, Reading, Risk, Tool, tool
from bot.media import reading
from bot.night import shift
from bot.pipeline.wording import PAGE
from bot.team import agents, folder, tasks
from bot.team.agents import Profile
from bot.team.tasks import Purpose, State
from bot.tools import calendar, mail, pictures, sandbox, web
from bot.tools.paging import page_of
from bot.tools.rewriting import refuse_lost_secret
from config.errors import Problem
from config.i18n import _
from config.tables import jobs as jobs_table
from config.text import storable
from guard import outbox
from guard.payloads import Kind, Message
from guard.text import literal

MOST_QUESTIONS = 3
_MOST_LISTED = 200
_PARSED = (".pdf", ".docx", ".xlsx")


@tool(risk=Risk.READ)
async def list_files(call: Call) -> Reading:
    """List the files in your folder."""
    with call.run.core.read() as tx:
        task = tasks.of_run(tx, call.run.id)
        rows, outside = folder.present(tx, task), tasks.has_outside_text(tx, task)
    lines = [f"{row.path} ({len(row.content)} bytes)" for row in rows[:_MOST_LISTED]]
    text = "\n".join([*lines, "…" * (len(rows) > _MOST_LISTED)]).strip() or "It is empty."
    return Reading(text, outside=outside)


@tool(risk=Risk.READ)
async def read_file(call: Call, path: str, page: int = 1) -> Reading:
    """Read a file in your folder."""
    with call.run.core.read() as tx:
        task = tasks.of_run(tx, call.run.id)
        if (content := folder.get(tx, task, path)) is None:
            raise Problem("There is no such file. See list_files.")
        outside = tasks.has_outside_text(tx, task)
    if path.lower().endswith(_PARSED):
        document = await reading.read(PurePosixPath(path).name, "", content)
        text = document.text if isinstance(document, reading.Document) else ""
    elif b"\0" in content:
        raise Problem("That is no UTF-8 text file.")
    else:
        text = content.decode("utf-8-sig", errors="replace")
    return page_of(call, text, page, PAGE, as_is=True, outside=outside)


@tool(risk=Risk.LOCAL, reruns=True)
async def write_file(call: Call, path: str, text: str, append: bool = False) -> None:
    """Write a text file in your folder. Write a long one in parts, with append."""
    with call.run.write() as tx:
        task = tasks.of_run(tx, call.run.id)
        before = folder.get(tx, task, path) or b""
        if not append:
            refuse_lost_secret(call, text, before.decode(errors="replace"))
        content = before * append + storable(text).encode()
        folder.put(tx, task, path, content, executable=content.startswith(b"#!"))
        call.record(tx, CallOutcome.CHANGED, f"Written, {len(content)} bytes.")


@tool(risk=Risk.LOCAL)
async def ask_owner(call: Call, question: str) -> None:
    """Have Ivy ask the owner, and wait. Only where a wrong guess would waste the work, and three
    times at most."""
    with call.run.write() as tx:
        task = tasks.of_run(tx, call.run.id)
        outcomes = [runs.receipt(tx, each).outcome for each in tasks.runs_of(tx, task)]
        asked = outcomes.count(tasks.ASKED)
        if asked >= MOST_QUESTIONS or not 0 < len(question := storable(question).strip()) <= 1000:
            raise Problem(f"At most {MOST_QUESTIONS} short questions. Go on, and name your guess.")
        call.record(tx, CallOutcome.CHANGED, "Asked.")
        runs.end(tx, call.run.id, tasks.ASKED)
        jobs.end(tx, tx.get(jobs_table, task.job_id), JobState.DONE, "asked")
        outside = task.outside or call.tainted
        tasks.change(tx, task, state=State.WAITING, question=question, outside=outside)
        text = _(
            "❓ {agent} asks about task #{id}: {question}\n\nJust answer me, and I pass it on."
        )
        text = text.format(agent=agents.title(task.agent), id=task.id, question=literal(question))
        sources = [call.source, f"task:{task.id}"]
        message = Message(text=text, outside=outside)
        if task.purpose == Purpose.NIGHT:
            message = shift.asks(tx, task, message)
        kind = Kind.UNPROMPTED if task.purpose == Purpose.OWN_WORK else Kind.RESULT
        outbox.post(tx, call.key, kind, message, channel=task.channel, sources=sources)


GRANTABLE = (
    list_files,
    read_file,
    write_file,
    sandbox.run_command,
    pictures.make_chart,
    pictures.make_image,
    web.search_web,
    web.read_page,
    mail.search_mail,
    mail.read_mail,
    calendar.list_events,
)


def granted(profile: Profile) -> list[Tool]:
    return [each for each in GRANTABLE if each.name in profile.tools]
