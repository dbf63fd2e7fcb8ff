"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.task_kinds import TaskKind
from bot.agent.tool import tools_in
from bot.features.skills import building, doctor, tools, watching
from bot.features.skills.commands import COMMANDS
from bot.features.skills.records import RECORDS

FEATURE = Feature(
    commands=COMMANDS,
    tools=tools_in(tools),
    prompt=tools.prompt,
    task_kinds=[
        TaskKind(
            building.PURPOSE,
            awaited=True,
            check=building.faults,
            deliver=building.finished,
            suggest=building.note_job,
        )
    ],
    services=[watching.keep_up],
    records=RECORDS,
    checks=doctor.CHECKS,
)
