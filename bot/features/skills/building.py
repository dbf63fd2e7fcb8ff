"""Building a skill: counting what keeps coming, offering a build, its brief and its checks."""

import re
from datetime import timedelta
from pathlib import PurePosixPath

from sqlalchemy import select

from bot.agent.cards import board
from bot.agent.task_kinds import Fault
from bot.features.skills import scan, skill_format, store, switching
from bot.features.skills.skill_format import Skill
from bot.features.skills.writes import BuildSkill
from bot.features.team import agents, costs, folder, sandbox, tasks
from bot.features.team.agents import Profile
from bot.features.team.sandbox import FileData
from bot.features.team.tasks import TaskState
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _, dollars
from config.tables.skills import GapRow, gaps
from config.tables.team import TaskRow
from config.tables.team import tasks as tasks_table
from guard import outbox
from guard.payloads import Kind, Message
from guard.text import verbatim

PURPOSE = "skill"
BUILDER = "cody"
_TESTS = "python3 -m unittest discover -s tests"
RECURRING = 3
QUIET_FOR = timedelta(days=30)

_ALIKE = 0.5
_LOOKED_AT = 200
_COMPARED = 600
_FILLER = re.compile(
    r"goal|deliverable|done|when|the|and|for|with|from|that|this|into|are|its|has|ziel|ergebnis"
    r"|fertig|wenn|der|die|das|den|und|für|mit|von|aus|ist|eine?[nmrs]?"
)


def builder(tx: Tx) -> Profile:
    """Return Cody's profile. Raises UserError, with the fix, unless he can build and test."""
    if BUILDER not in agents.files(tx.home):
        raise UserError(_("Building a skill needs Cody. `ivy agents add cody` brings him back."))
    profile = agents.load(tx.home, BUILDER)
    if not {"write_file", "run_command"} <= set(profile.tools):
        raise UserError(
            _("To build a skill, `agents/cody.md` needs `write_file` and `run_command`.")
        )
    if not tasks.reviewer_of(tx):
        raise UserError(
            _("Building a skill needs the reviewer. `ivy agents add ada` brings her back.")
        )
    if advice := sandbox.missing():
        raise UserError(_("Building a skill needs the sandbox. {advice}").format(advice=advice))
    return profile


def brief(wanted: str, *, recurring: bool) -> str:
    goal = _("Goal: a skill to {ability}")
    if recurring:
        goal = _("Goal: a skill for a job that keeps coming. The latest such job was:\n{ability}")
    layout = _(
        "Deliverable, at the top of your folder:\n"
        "- SKILL.md: `name:` (lower case, hyphens) and `description:` (what it does and when, in "
        "one line) between two lines of ---, then instructions with an example call.\n"
        "- scripts/NAME.py: takes its input and any files as arguments, prints its result, and "
        "writes new files to the current folder. Standard library only, no network.\n"
        "- tests/test_NAME.py: unittest, for the usual case and for bad input.\n"
        "Done when: `{command}` passes."
    )
    return f"{goal.format(ability=wanted)}\n\n{layout.format(command=_TESTS)}"


async def faults(core: Core, task: TaskRow, work: str) -> list[Fault]:
    """Check the skill's layout and run its tests."""
    advice = "Follow the brief's layout for a skill, and run its tests."
    return [Fault(text, "Handed in a faulty skill", advice) for text in await _test(core, task)]


async def _test(core: Core, task: TaskRow) -> list[str]:
    try:
        with core.read() as tx:
            skill = _made(tx, task)
        if not any(PurePosixPath(path).match("tests/test*.py") for path in skill.files):
            return [_("The skill has no tests in tests/test_NAME.py.")]
        ran = await sandbox.run(_TESTS.split(), skill.files)
    except UserError as error:
        return [str(error)]
    counts = re.findall(r"^Ran (\d+) test", ran.output, re.MULTILINE)
    skipped = re.findall(r"^OK \(.*skipped=(\d+)", ran.output, re.MULTILINE)
    if ran.status or not counts or counts[-1] in ("0", *skipped[-1:]):
        text = _("`{command}` failed or ran no test: {output}")
        return [text.format(command=_TESTS, output=" ".join(ran.output[-600:].split()))]
    return []


def finished(tx: Tx, task: TaskRow, message: Message) -> None:
    """Post the closing message and, if the skill has passed review, offer to install it."""
    tasks.post_closing(tx, task, message)
    if task.state == TaskState.PASSED:
        skill = _made(tx, task)
        tx.change(gaps.update().filter_by(task_id=task.id).values(skill=skill.name))
        switching.admit(tx, skill, scan.scan(skill), task.agent, Kind.RESULT, task)
    elif task.state == TaskState.UNREVIEWED:
        text = _("I offer no skill for installing that has not passed review.")
        key = f"task:{task.id}:skill"
        outbox.post(tx, key, Kind.RESULT, Message(text=text), channel=task.channel)


def _made(tx: Tx, task: TaskRow) -> Skill:
    files = {
        row.path: FileData(bytes(row.content), row.executable)
        for row in folder.present(tx, task)
        if not skill_format.is_ignored(row.path)
    }
    return skill_format.parse(files, f"task-{task.id}")


def note_job(tx: Tx, task: TaskRow) -> None:
    """Count a task that Ivy delegates, and offer a skill if its kind keeps coming."""
    if task.project:  # Going on with a project is no repetition.
        return
    source = f"task:{task.id}"
    gap = count_gap(tx, task.brief, source, outside=task.outside, agent=task.agent)
    if gap.times < RECURRING or not is_due(tx, gap):
        return
    key = f"gap:{gap.id}:{gap.times}"
    lead = _("This kind of job has come {count} times. A skill could make it cheaper.")
    lead = lead.format(count=gap.times)
    try:
        write = proposal(tx, gap, key, task.brief, task.channel, outside=task.outside)
    except UserError as error:
        message = Message(text=f"{lead} {error}")
        outbox.post(tx, f"gap:{gap.id}", Kind.REPLY, message, channel=task.channel)
    else:
        card = board.propose(tx, key, write, source=source, outside=task.outside, reason=lead)
        board.show(tx, key, card, task.channel)


def count_gap(tx: Tx, text: str, source: str, *, outside: bool, agent: str | None = None) -> GapRow:
    """Count a text with the most similar earlier one, or else as a new kind."""
    latest = select(gaps).filter_by(agent=agent).order_by(gaps.c.at.desc()).limit(_LOOKED_AT)
    stems = _stems(text)
    alike = ((_likeness(stems, _stems(row.text)), row) for row in tx.rows(latest))
    likeness, gap = max(alike, key=lambda pair: pair[0], default=(0, None))
    if gap and likeness >= _ALIKE:
        tx.update(gaps, gap.id, at=tx.now, times=gap.times + 1)
        return tx.get(gaps, gap.id)
    values = {"agent": agent, "text": text[:_COMPARED], "outside": outside}
    gap_id = tx.insert(gaps, at=tx.now, times=1, **values)
    tx.derive(f"gap:{gap_id}", source)
    return tx.get(gaps, gap_id)


def is_due(tx: Tx, gap: GapRow) -> bool:
    """True if a build may be offered: no skill covers it, and none was offered lately."""
    if gap.skill and store.named(tx, gap.skill):
        return False
    build = gap.task_id and tx.find(tasks_table, id=gap.task_id)
    broke_down = build and build.state in (TaskState.FAILED, TaskState.UNREVIEWED)
    return bool(broke_down or not gap.offered_at or tx.now - gap.offered_at >= QUIET_FOR)


def proposal(
    tx: Tx, gap: GapRow, key: str, wanted: str, channel: str | None, *, outside: bool
) -> BuildSkill:
    """Return the proposal to build it. Raises UserError if nobody could."""
    profile = builder(tx)
    budget = tasks.most_cost(tx, profile)
    text = brief(wanted, recurring=gap.agent is not None)
    title = _("🧩 Have {agent} build a skill for this? About {estimate}, at most {budget}.").format(
        agent=profile.title, estimate=dollars(costs.estimate(tx, profile)), budget=dollars(budget)
    )
    tx.update(gaps, gap.id, offered_at=tx.now, task_id=None)
    return BuildSkill(
        title=title,
        details=verbatim(text),
        verb=_("Build"),
        key=key,
        gap_id=gap.id,
        brief=text,
        budget=budget,
        outside=outside,
        channel=channel,
    )


def _stems(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]{3,}", text[:_COMPARED].lower())
    return {word.removesuffix("s")[:6] for word in words if not _FILLER.fullmatch(word)}


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
