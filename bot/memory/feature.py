"""What this package adds to Ivy."""

from bot.agent.feature import Feature
from bot.memory.upkeep import handover, job, timing
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    jobs=[
        JobType("handover", handover.make, lambda: _("handovers")),
        JobType(timing.NAME, job.make, lambda: _("upkeep of memory")),
    ],
)
