"""Having Cody build a skill: the brief, the checks, and the offer to install it."""

import re
from pathlib import PurePosixPath

from bot.agent.task_kinds import Fault
from bot.features.skills import admission, scan, skill_format
from bot.features.skills.skill_format import Skill
from bot.features.team import agents, folder, sandbox, tasks
from bot.features.team.agents import Profile
from bot.features.team.sandbox import FileData
from bot.features.team.tasks import TaskState
from config.core import Core, Row, Tx
from config.errors import UserError
from config.i18n import _
from config.tables.skills import gaps
from guard import outbox
from guard.payloads import Kind, Message

PURPOSE = "skill"
BUILDER = "cody"
_TESTS = "python3 -m unittest discover -s tests"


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


async def faults(core: Core, task: Row, work: str) -> list[Fault]:
    """Check the skill's layout and run its tests."""
    advice = "Follow the brief's layout for a skill, and run its tests."
    return [Fault(text, "Handed in a faulty skill", advice) for text in await _test(core, task)]


async def _test(core: Core, task: Row) -> list[str]:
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


def finished(tx: Tx, task: Row, message: Message) -> None:
    """Post the closing message and, if the skill has passed review, offer to install it."""
    tasks.post_closing(tx, task, message)
    if task.state == TaskState.PASSED:
        skill = _made(tx, task)
        tx.change(gaps.update().filter_by(task_id=task.id).values(skill=skill.name))
        admission.admit(tx, skill, scan.scan(skill), task.agent, Kind.RESULT, task)
    elif task.state == TaskState.UNREVIEWED:
        text = _("I offer no skill for installing that has not passed review.")
        key = f"task:{task.id}:skill"
        outbox.post(tx, key, Kind.RESULT, Message(text=text), channel=task.channel)


def _made(tx: Tx, task: Row) -> Skill:
    files = {
        row.path: FileData(bytes(row.content), row.executable)
        for row in folder.present(tx, task)
        if not any(map(skill_format.is_litter, row.path.split("/")))
    }
    return skill_format.parse(files, f"task-{task.id}")
