"""Checking a specialist's answer against the receipts, before any model is paid to."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from sqlalchemy import select

from bot.agent.feature import kind_of
from bot.agent.loop import Answered
from bot.agent.task_kinds import Fault
from bot.agent.tool import CallOutcome
from bot.features.team import folder, reports, sandbox, tasks
from bot.features.team.agents import IVY_AT_WORK
from bot.pipeline import claims
from config.core import Core, Tx
from config.i18n import _
from config.tables import tool_calls
from config.tables.team import PresentFileRow, TaskRow
from config.text import decoded
from guard.text import urls_in

_CODE = (".py", ".sh", ".js", ".ts", ".rb", ".pl", ".go", ".rs", ".c")
_PROSE = (".md", ".txt")
_TEST_FILE = re.compile(r"(?:^|[_.-])tests?[_.-]")
_RUNS_TESTS = re.compile(
    r"unittest|pytest|\b(?:go|cargo|npm|make) test|(?:\b(?:python3?|sh|bash|node) |\./)\S*test"
)
_FAILED = re.compile(r"^(?:FAILED|Traceback|Ran 0 tests)", re.MULTILINE)  # A pipe hides the status.
_EDITS_IN_PLACE = re.compile(r"\bsed -i|> ?\S+\.(?:py|sh)\b")
_NOT_READ = re.compile(r"not read|unread|could not|couldn['’]t|nicht (?:ge)?les|ungelesen", re.I)


class Step(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    result: str


async def faults(core: Core, task: TaskRow, answer: Answered) -> list[Fault]:
    work, _note = reports.split_report(answer.text)
    with core.read() as tx:
        steps, there = _carried_out(tx, task), folder.present(tx, task)
        check = kind_of(tx, task).check
    found = list(_unfinished(work, answer, there))
    if task.agent != IVY_AT_WORK:
        found += [*_untested(task, steps, there), *_unread(task, work, steps, there)]
    return [*found, *(await check(core, task, work) if check else ())]


def doubts(tx: Tx, task: TaskRow, answer: Answered) -> list[str]:
    """Say what the answer seems to claim and the specialist could still make true.

    These are guesses, so they send the work back once at most and teach nothing.
    """
    if task.round > 1:
        return []
    work, _note = reports.split_report(answer.text)
    steps, there = _carried_out(tx, task), folder.present(tx, task)
    # Ivy also tells of files that she has only seen.
    seen = "\n".join(step.result for step in steps) if task.agent == IVY_AT_WORK else ""
    named = [name for name in claims.of_files(work) if name not in seen][:5]
    names = tuple(PurePosixPath(row.path).name.lower() for row in there)
    found = [
        f"The file {name} does not exist."
        for name in named
        if not any(each.endswith(PurePosixPath(name).name.lower()) for each in names)
    ]
    says_passed = task.agent != IVY_AT_WORK and claims.of_passed_tests(work)
    if says_passed and not _ran_well(_test_run(steps)):
        found.append("No tests have run without error since the last change.")
    return found


def _carried_out(tx: Tx, task: TaskRow) -> list[Step]:
    worked = select(tool_calls.c.result_id, tool_calls.c.key).where(
        tool_calls.c.run_id.in_(tasks.runs_of(tx, task, task.agent)),
        tool_calls.c.outcome.in_((CallOutcome.READ, CallOutcome.CHANGED)),
    )
    keys = {row.result_id: row.key for row in tx.rows(worked)}
    return [
        Step(call.name, json.loads(call.arguments.strip() or "{}"), result.text)
        for block in tasks.steps_of(tx, task)
        for call, result in zip(block.calls, block.results, strict=False)
        # The receipt of a reading may be that of the clean call which was made in its place.
        if result.id in keys or (result.data or {}).get("stands_for") in keys.values()
    ]


def _unfinished(work: str, answer: Answered, there: Sequence[PresentFileRow]) -> Iterator[Fault]:
    if answer.truncated:
        advice = "Put long work into a file, in parts."
        yield Fault(
            _("The answer was cut off for its length."), "Answered at too great a length", advice
        )
    elif not work and not any(row.changed for row in there):
        yield Fault(_("Nothing was handed in."), "Handed in nothing", "End with the work itself.")


def _untested(
    task: TaskRow, steps: Sequence[Step], there: Sequence[PresentFileRow]
) -> Iterator[Fault]:
    can_run = "run_command" in task.specialist["tools"] and not sandbox.missing()
    code = [PurePosixPath(row.path) for row in there if row.changed and row.path.endswith(_CODE)]
    if not (code and can_run):
        return
    if any(_TEST_FILE.search(path.name) for path in code):
        runs = _test_run(steps)
    else:
        since = _commands_since_edit(steps)
        runs = [
            step for step in since if any(path.stem in step.arguments["command"] for path in code)
        ]
    if not _ran_well(runs):
        text = _("The code and its tests have not run without error since the last change.")
        yield Fault(text, "Handed in code that had not run", "Run the tests after the last edit.")


def _commands_since_edit(steps: Sequence[Step]) -> list[Step]:
    edits = [number for number, step in enumerate(steps) if _edits_code(step)]
    return [step for step in steps[max(edits, default=0) :] if step.tool == "run_command"]


def _test_run(steps: Sequence[Step]) -> list[Step]:
    since = _commands_since_edit(steps)
    return [step for step in since if _RUNS_TESTS.search(step.arguments["command"])][-1:]


def _ran_well(runs: Sequence[Step]) -> bool:
    return any(
        step.result.startswith("exit 0\n") and not _FAILED.search(step.result) for step in runs
    )


def _edits_code(step: Step) -> bool:
    if step.tool == "run_command":
        return _EDITS_IN_PLACE.search(step.arguments["command"]) is not None
    return step.tool == "write_file" and step.arguments["path"].endswith(_CODE)


def _unread(
    task: TaskRow, work: str, steps: Sequence[Step], there: Sequence[PresentFileRow]
) -> Iterator[Fault]:
    if "read_page" not in task.specialist["tools"]:
        return
    prose = [decoded(r.content) for r in there if r.changed and r.path.endswith(_PROSE)]
    read = {_page(step.arguments["url"]) for step in steps if step.tool == "read_page"}
    # An address may be passed on if the text says that it was not read.
    lines = (line for text in (work, *prose) for line in text.splitlines())
    cited = [
        url
        for line in lines
        if not _NOT_READ.search(line)
        for url in urls_in(line.replace("|", " "))
        if "//localhost" not in url
    ]
    for url in [url for url in dict.fromkeys(cited) if _page(url) not in read][:5]:
        text = _("{url} is cited, but was not read. Read it, drop it, or mark it “not read”.")
        yield Fault(
            text.format(url=url.rstrip(".,;:)")[:200]),
            "Cited a page that it had not read",
            "Read it first.",
        )


def _page(url: str) -> str:
    address = url.strip().partition("](")[0].partition("#")[0].rstrip(".,;:!?)]'*_/")
    return address.rpartition("://")[2].removeprefix("www.").lower()
