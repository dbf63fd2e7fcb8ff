"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.team import closing, shared_settings, tasks
from bot.features.team.records import RECORDS
from bot.scheduler.duty import Duty, for_each
from bot.scheduler.job_type import JobType, Lane

FEATURE = Feature(
    task_kinds=[tasks.WORK],
    jobs=[JobType(tasks.JOB, handler=None, lane=Lane.TASKS, awaited=True)],
    duties=[
        Duty(closing.abandoned, for_each(closing.abandoned, closing.give_up), while_paused=True)
    ],
    services=[shared_settings.keep_published],
    records=RECORDS,
)
