"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.promises import Promise
from bot.agent.tool import tools_in
from bot.features.watching import job, tools, watches
from bot.features.watching.commands import COMMANDS
from bot.features.watching.records import RECORDS
from bot.scheduler import jobs
from bot.scheduler.clock_repair import ClockRepair
from bot.scheduler.duty import Duty, heartbeat
from bot.scheduler.job_type import JobType
from config.i18n import _
from config.tables.watching import watches as watches_table

FEATURE = Feature(
    promises=lambda tx: [Promise(row.target) for row in watches.followed(tx)],
    commands=COMMANDS,
    tools=tools_in(tools),
    jobs=[JobType("watch", job.make, lambda: _("Watching"), polls=True)],
    duties=[Duty(watches.due, lambda tx: jobs.add_poll(tx, "watch"), when=heartbeat(offset=1 / 4))],
    records=RECORDS,
    clock_repair=ClockRepair(waits=[watches_table.c.due_at]),
)
