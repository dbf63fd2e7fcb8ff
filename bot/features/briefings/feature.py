"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.briefings import briefings, job
from bot.features.briefings.commands import COMMANDS
from bot.scheduler.duty import CatchUp
from bot.scheduler.job_type import JobType
from config.i18n import _
from config.mark_names import BRIEFED_UNTIL

FEATURE = Feature(
    commands=COMMANDS,
    jobs=[JobType("briefing", job.make, lambda: _("briefings"), awaited=True)],
    duties=[CatchUp(briefings.due_between, briefings.request, mark=BRIEFED_UNTIL)],
)
