"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.watching import job
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    jobs=[JobType("watch", job.make, lambda: _("Watching"))],
)
