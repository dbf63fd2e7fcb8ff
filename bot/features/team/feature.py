"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.team import tasks
from bot.scheduler.job_type import JobType, Lane

FEATURE = Feature(
    task_kinds=[tasks.WORK],
    jobs=[JobType(tasks.JOB, handler=None, lane=Lane.TASKS, awaited=True)],
)
