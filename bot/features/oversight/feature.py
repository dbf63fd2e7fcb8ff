"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.task_kinds import TaskKind
from bot.features.oversight import findings, staffing

FEATURE = Feature(
    task_kinds=[findings.KIND, TaskKind(staffing.TRIAL, teaches=False, deliver=staffing.finished)],
)
