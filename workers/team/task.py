"""Running a task from wherever it stands to its end, or to a question for the owner."""

from collections.abc import Sequence
from typing import assert_never

from bot.agent import loop, runs
from bot.agent.feature import kind_of
from bot.agent.job import Job, parsed
from bot.agent.loop import Agent, Answered, Ending, Halted
from bot.agent.models import outages
from bot.agent.models.prompt import ModelFailure
from bot.agent.runs import Run, RunOver, agent_title
from bot.features.team import closing, lessons, tasks
from bot.features.team.agents import Profile
from bot.features.team.tasks import MOST_ROUNDS, TaskState
from bot.scheduler import jobs
from config.core import Tx
from config.i18n import _
from config.tables.team import TaskRow, reviews
from config.tables.team import tasks as tasks_table
from guard import budget
from guard.budget import CapReached
from guard.payloads import Kind
from guard.text import literal
from workers.team import checks, prompts, review


async def run(job: Job) -> None:
    task_id = job.row.arguments["task"]
    await job.core.unless(
        _work_and_review(job, task_id), tasks_table, lambda tx: not job.is_current(tx)
    )


async def _work_and_review(job: Job, task_id: int) -> None:
    """Alternate work and review, until the end, a question or an outage raises RunOver."""
    while True:
        with job.write() as tx:
            task = tx.get(tasks_table, task_id)
        await (_review if task.state == TaskState.REVIEWING else _work)(job, task)


async def _run_agent(job: Job, task: TaskRow, agent: Agent) -> Ending:
    """Work on the task's run. While its model is away the job goes back, to free the worker."""
    assert task.run_id
    ending = await loop.work(Run(job.core, task.run_id, job.is_current), agent)
    if not isinstance(ending, ModelFailure):
        return ending
    with job.write() as tx:
        if not outages.postpone(tx, task.run_id, ending):
            return ending
        jobs.postpone(tx, job.row)
        if kind_of(tx, task).awaited:
            wait = _("Task #{id} waits for it, for 15 minutes at most.").format(id=task.id)
            text, key = f"⏳ {ending.outage()} {wait}", f"task:{task.id}:waiting"
            outages.tell(tx, task.run_id, key, Kind.RESULT, text, task.channel)
    raise RunOver


async def _work(job: Job, task: TaskRow) -> None:
    assert task.run_id
    ending = await _run_agent(job, task, prompts.specialist(task))
    faults = await checks.faults(job.core, task, ending) if isinstance(ending, Answered) else []
    with job.write() as tx:
        runs.end(tx, task.run_id, loop.outcome(ending))
        if not isinstance(ending, Answered):
            return closing.close(
                tx, task, TaskState.FAILED, loop.outcome(ending), _why(tx, task, ending)
            )
        outside = task.outside or ending.outside
        task = tasks.change(tx, task, report_id=ending.message_id, outside=outside)
        if (doubts := checks.doubts(tx, task, ending)) or faults:
            for fault in faults:
                lessons.warn(tx, task, fault.mistake, fault.advice, f"run:{task.run_id}")
            _send_back(tx, task, "code", [fault.text for fault in faults], doubts)
        elif task.reviewer:
            material = review.material(tx, task, ending.text)
            reviewer = Profile(**task.reviewer)
            tasks.start_run(tx, task, reviewer, TaskState.REVIEWING, material, outside=outside)
        elif task.reviewer == tasks.NO_REVIEW:
            closing.close(tx, task, TaskState.PASSED, "checked")
        else:
            why = _("Nobody has reviewed this, as `agents/ada.md` is missing.")
            closing.close(tx, task, TaskState.UNREVIEWED, "no_reviewer", why)
    return None


async def _review(job: Job, task: TaskRow) -> None:
    assert task.run_id
    assert task.reviewer
    ending = await _run_agent(job, task, prompts.reviewer(task))
    verdict = parsed(review.Verdict, ending) if isinstance(ending, Answered) else None
    reviewer = task.reviewer["name"]
    with job.write() as tx:
        runs.end(tx, task.run_id, loop.outcome(ending))
        if not (verdict and isinstance(ending, Answered)):
            text = _("{reviewer} could not review this, so check it yourself.")
            why = f"{text.format(reviewer=agent_title(reviewer))} {_why(tx, task, ending)}"
            closing.close(tx, task, TaskState.UNREVIEWED, f"review_{loop.outcome(ending)}", why)
        elif verdict.passed:
            _record_review(tx, task, reviewer, [])
            closing.close(tx, task, TaskState.PASSED, "passed")
        else:
            if verdict.lesson:
                lessons.warn(tx, task, verdict.lesson, "", f"message:{ending.message_id}")
            _send_back(tx, task, reviewer, verdict.findings)


def _send_back(
    tx: Tx, task: TaskRow, reviewer: str, findings: list[str], doubts: Sequence[str] = ()
) -> None:
    if findings:
        _record_review(tx, task, reviewer, findings)
    if task.round >= MOST_ROUNDS:
        lead = _("After {rounds} rounds these faults remain, so do not rely on it:")
        lines = [lead.format(rounds=MOST_ROUNDS), *(f"- {literal(each)}" for each in findings)]
        return closing.close(
            tx, task, TaskState.REJECTED, f"rejected_by_{reviewer}", "\n".join(lines)
        )
    listed = "\n".join(f"- {each}" for each in (*findings, *doubts))
    text = f"# The review found\n{listed}\nPut this right, then give your whole answer again."
    task = tasks.change(tx, task, round=task.round + 1)
    specialist = Profile(**task.specialist)
    return tasks.start_run(tx, task, specialist, TaskState.WORKING, text, outside=task.outside)


def _record_review(tx: Tx, task: TaskRow, reviewer: str, findings: list[str]) -> None:
    values = {"reviewer": reviewer, "passed": not findings, "findings": "\n".join(findings)}
    tx.insert(reviews, at=tx.now, task_id=task.id, round=task.round, **values)


def _why(tx: Tx, task: TaskRow, ending: Ending) -> str:
    match ending:
        case Answered():
            return _("The model gave no usable verdict.")
        case Halted():
            return {
                Halted.STEPS: _("It reached its step limit."),
                Halted.TIME: _("It ran out of time."),
                Halted.REPEAT: _("It was repeating itself."),
            }[ending]
        case ModelFailure():
            return ending.advice()
        case CapReached(by_allowance=True) if advice := kind_of(tx, task).over_budget:
            return advice()
        case CapReached(by_allowance=True):
            return _(
                "The next step could have gone over the task's budget. That is set by `budget` "
                "in the agent's file and, without a tap, by `IVY_COST_THRESHOLD`."
            )
        case CapReached():
            return budget.notice(tx, ending)
        case _:
            assert_never(ending)
