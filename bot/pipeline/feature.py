"""What this package adds to Ivy."""

from bot.agent.feature import Feature
from bot.pipeline import controls, summary
from bot.scheduler.duty import Duty
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    commands=controls.COMMANDS,
    jobs=[JobType("summary", summary.make, lambda: _("summaries"))],
    duties=[Duty(controls.pause_holds_up_work, controls.mention_pause, while_paused=True)],
)
