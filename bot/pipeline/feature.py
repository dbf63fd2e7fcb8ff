"""What this package adds to Ivy."""

from bot.agent.feature import Feature
from bot.pipeline import pausing, summary
from bot.scheduler.duty import Duty
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    jobs=[JobType("summary", summary.make, lambda: _("summaries"))],
    duties=[Duty(pausing.needs_mention, pausing.mention, while_paused=True)],
)
