"""Code holds a specialist's answer against the receipts, before any model is paid to."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from sqlalchemy import select

from bot.agenda import reminders
from bot.agent.loop import Answered
from bot.agent.tool import CallOutcome
from bot.pipeline import promises
from bot.routines import results
from bot.routines.orders import IVY_AT_WORK
from bot.skills import building
from bot.team import claims, folder, lessons, sandbox, tasks
from bot.team.tasks import Purpose
from config.core import Core, Row, Tx
from config.i18n import _
from config.tables import tool_calls
from guard import links

_CODE = (".py", ".sh", ".js", ".ts", ".rb", ".pl", ".go", ".rs", ".c")
_PROSE = (".md", ".txt")
_TEST_FILE = re.compile(r"(?:^|[_.-])tests?[_.-]")
_RUNS_TESTS = re.compile(
    r"unittest|pytest|\b(?:go|cargo|npm|make) test|(?:\b(?:python3?|sh|bash|node) |\./)\S*test"
)
_FAILED = re.compile(r"^(?:FAILED|Traceback|Ran 0 tests)", re.MULTILINE)  # A pipe hides the status.
_EDITS_IN_PLACE = re.compile(r"\bsed -i|> ?\S+\.(?:py|sh)\b")
_OF_HERSELF = re.compile(r"\b(?:I|[Ii]ch)\b")
_DRAFTED = re.compile(
    r"\bI(?:['’]ve| have)? (?:also )?drafted (?:(?!no )\w+ ){0,2}(?:e?-?mail|repl|answer)[^.\n]*"
    r"|\bich habe (?:(?!kein)\w+ ){0,4}(?:antwort|e-mail|mail) (?:\w+ ){0,4}entworfen",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Fault:
    text: str
    """For the specialist and, if it remains, for the owner."""
    kind: str
    advice: str


class Step(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    result: str


async def faults(core: Core, task: Row, answer: Answered) -> list[Fault]:
    work, _note = lessons.split_report(answer.text)
    with core.read() as tx:
        steps, there = _carried_out(tx, task), folder.present(tx, task)
        found = [*_unfinished(work, answer, there), *_undeclared(tx, task, work)]
        if task.agent == IVY_AT_WORK:
            return [*found, *_ivys_claims(tx, work, steps, there)]
    found += [
        *_unbacked(claims.of_outward_action(work)),
        *_missing_files(claims.of_files(work), there),
        *_untested(task, work, steps, there),
        *_unread(task, work, steps, there),
    ]
    if task.purpose == Purpose.SKILL:
        advice = "Follow the brief's layout for a skill, and run its tests."
        found += [
            Fault(each, "Handed in a faulty skill", advice)
            for each in await building.faults(core, task)
        ]
    return found


def _carried_out(tx: Tx, task: Row) -> list[Step]:
    worked = select(tool_calls.c.result_id).where(
        tool_calls.c.run_id.in_(tasks.runs_of(tx, task, task.agent)),
        tool_calls.c.outcome.in_((CallOutcome.READ, CallOutcome.CHANGED)),
    )
    ids = {result_id for (result_id,) in tx.rows(worked)}
    return [
        Step(call.name, json.loads(call.arguments.strip() or "{}"), result.text)
        for block in tasks.steps_of(tx, task)
        for call, result in zip(block.calls, block.results, strict=False)
        if result.id in ids
    ]


def _unfinished(work: str, answer: Answered, there: Sequence[Row]) -> Iterator[Fault]:
    if answer.truncated:
        advice = "Put long work into a file, in parts."
        yield Fault(
            _("The answer was cut off for its length."), "Answered at too great a length", advice
        )
    elif not work and not any(row.changed for row in there):
        yield Fault(_("Nothing was handed in."), "Handed in nothing", "End with the work itself.")


def _undeclared(tx: Tx, task: Row, work: str) -> Iterator[Fault]:
    for text in results.missing(tx, task, work):
        yield Fault(text, "Left out a result that the routine declares", "Follow the whole brief.")


def _ivys_claims(tx: Tx, work: str, steps: Sequence[Step], there: Sequence[Row]) -> Iterator[Fault]:
    """She reports on other people's bookings and files, so only what she says of herself counts."""
    called = {step.tool for step in steps}
    reminded = "set_reminder" in called
    outward = claims.of_outward_action(re.sub(r"\bscheduled\b", "set", work) if reminded else work)
    coming = [(row.text, tx.local(row.due_at)) for row in reminders.upcoming(tx)]
    untrue = [*outward, *([] if reminded else promises.unbacked(work, coming))]
    if "draft_email" not in called and not there:
        untrue += _DRAFTED.findall(work)
    yield from _unbacked([each for each in dict.fromkeys(untrue) if _OF_HERSELF.search(each)])
    seen = "\n".join(step.result for step in steps)
    yield from _missing_files([name for name in claims.of_files(work) if name not in seen], there)


def _unbacked(sentences: Sequence[str]) -> Iterator[Fault]:
    for sentence in sentences[:3]:
        text = _("“{claim}” is not true: no tool call did that.").format(claim=sentence[:200])
        yield Fault(text, "Claimed an action that no call made", "Report only what a tool did.")


def _missing_files(named: Sequence[str], there: Sequence[Row]) -> Iterator[Fault]:
    names = {PurePosixPath(row.path).name.lower() for row in there}
    for name in named[:5]:
        if not any(each.endswith(PurePosixPath(name).name.lower()) for each in names):
            text = _("The file {name} does not exist.").format(name=name)
            yield Fault(
                text, "Named a file that it had not written", "Write a file before naming it."
            )


def _untested(task: Row, work: str, steps: Sequence[Step], there: Sequence[Row]) -> Iterator[Fault]:
    can_run = "run_command" in task.specialist["tools"] and not sandbox.missing()
    code = [PurePosixPath(row.path) for row in there if row.changed and row.path.endswith(_CODE)]
    says_passed = claims.of_passed_tests(work)
    if not (says_passed or (code and can_run)):
        return
    edits = [number for number, step in enumerate(steps) if _edits_code(step)]
    since = [step for step in steps[max(edits, default=0) :] if step.tool == "run_command"]
    if says_passed or any(_TEST_FILE.search(path.name) for path in code):
        runs = [step for step in since if _RUNS_TESTS.search(step.arguments["command"])][-1:]
    else:
        runs = [
            step for step in since if any(path.stem in step.arguments["command"] for path in code)
        ]
    if not any(
        step.result.startswith("exit 0\n") and not _FAILED.search(step.result) for step in runs
    ):
        text = _("The code and its tests have not run without error since the last change.")
        yield Fault(text, "Handed in code that had not run", "Run the tests after the last edit.")


def _edits_code(step: Step) -> bool:
    if step.tool == "run_command":
        return _EDITS_IN_PLACE.search(step.arguments["command"]) is not None
    return step.tool == "write_file" and step.arguments["path"].endswith(_CODE)


def _unread(task: Row, work: str, steps: Sequence[Step], there: Sequence[Row]) -> Iterator[Fault]:
    if "read_page" not in task.specialist["tools"]:
        return
    prose = [
        r.content.decode(errors="replace") for r in there if r.changed and r.path.endswith(_PROSE)
    ]
    read = {_page(step.arguments["url"]) for step in steps if step.tool == "read_page"}
    # An address may be passed on if the text says that it was not read.
    lines = (line for text in (work, *prose) for line in text.splitlines())
    cited = [
        url
        for line in lines
        if not claims.admits_unread(line)
        for url in links.in_text(line.replace("|", " "))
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
