"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.handlers import Command
from bot.agent.promises import Promise
from bot.agent.sections import Report
from bot.agent.tool import tools_in
from bot.features.routines import clock, commands, own_work, register, tools
from bot.features.routines.clock_repair import CLOCK_REPAIR
from bot.features.routines.night import commands as night_commands
from bot.features.routines.night import shift
from bot.features.routines.records import OWN_WORK_DAY, RECORDS
from bot.scheduler.duty import Duty, heartbeat
from config.i18n import _

FEATURE = Feature(
    promises=lambda tx: [Promise(row.file) for row in register.present(tx)],
    commands=[
        Command("routines", commands.handle, lambda: _("List, pause or run routines")),
        Command(
            "tonight", night_commands.handle, lambda: _("Show or add to the night shift's list")
        ),
    ],
    tools=tools_in(tools, night_commands),
    task_kinds=[clock.KIND, shift.KIND, own_work.KIND],
    duties=[
        Duty(clock.has_work, clock.carry_out),
        Duty(shift.has_work, shift.carry_out),
        Duty(
            own_work.has_work, own_work.carry_out, when=heartbeat(offset=3 / 4), mark=OWN_WORK_DAY
        ),
    ],
    records=RECORDS,
    stop=shift.on_stop,
    services=[register.watch_folder],
    clock_repair=CLOCK_REPAIR,
    briefing=[Report(shift.for_briefing)],
)
