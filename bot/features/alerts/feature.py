"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.alerts import followup_job, inbox_job
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    jobs=[
        JobType("inbox", inbox_job.make, lambda: _("Mail check")),
        JobType("followups", followup_job.make, lambda: _("Follow-ups")),
    ],
)
