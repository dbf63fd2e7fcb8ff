"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.task_kinds import TaskKind
from bot.features.oversight import findings, security_job, staffing, staffing_job, supervisor_job
from bot.scheduler.job_type import JobType

FEATURE = Feature(
    task_kinds=[findings.KIND, TaskKind(staffing.TRIAL, teaches=False, deliver=staffing.finished)],
    jobs=[
        JobType("supervisor", supervisor_job.make),
        JobType("security", security_job.make),
        JobType("staffing", staffing_job.make),
    ],
)
