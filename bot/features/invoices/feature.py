"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.invoices import folder, job
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    jobs=[JobType("invoice", job.make, lambda: _("invoices"), awaited=True)],
    services=[folder.watch],
)
