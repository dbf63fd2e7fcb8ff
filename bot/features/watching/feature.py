"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.tool import tools_in
from bot.features.watching import job, tools, watches
from bot.features.watching.commands import COMMANDS
from bot.features.watching.records import RECORDS
from bot.scheduler import passes
from bot.scheduler.duty import Duty, heartbeat
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    commands=COMMANDS,
    tools=tools_in(tools),
    jobs=[JobType("watch", job.make, lambda: _("Watching"))],
    duties=[Duty(watches.due, lambda tx: passes.queue(tx, "watch"), when=heartbeat(offset=1 / 4))],
    records=RECORDS,
)
