"""What this feature adds to Ivy."""

from datetime import time

from bot.agent.feature import Feature
from bot.agent.handlers import ButtonHandler, Command
from bot.agent.sections import Report
from bot.agent.task_kinds import TaskKind
from bot.agent.tool import tools_in
from bot.features.oversight import (
    doctor,
    failures,
    findings,
    maintenance,
    operations,
    security,
    staffing,
    supervisor,
    weekly,
)
from bot.features.oversight.records import RECORDS
from bot.scheduler.clock_repair import ClockRepair
from bot.scheduler.duty import Duty, daily, every, heartbeat
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    commands=[Command("week", weekly.handle, lambda: _("What the controls did this week"))],
    tools=tools_in(staffing),
    buttons=[ButtonHandler("task", findings.tap)],
    task_kinds=[findings.KIND, TaskKind(staffing.TRIAL, teaches=False, deliver=staffing.finished)],
    jobs=[
        JobType("supervisor", supervisor.interpret),
        JobType("security", security.weigh),
        JobType("staffing", staffing.draft_specialist),
    ],
    duties=[
        Duty(maintenance.has_work, maintenance.carry_out, when=heartbeat(offset=1 / 2)),
        Duty(operations.has_work, operations.carry_out, when=every(minutes=60)),
        Duty(security.has_work, security.carry_out, when=every(minutes=60)),
        Duty(failures.has_work, failures.carry_out, when=every(minutes=60)),
        Duty(findings.has_work, findings.carry_out, when=every(minutes=60)),
        # Before the morning briefing, which names the findings.
        Duty(supervisor.has_work, supervisor.carry_out, when=daily(time(5))),
    ],
    records=RECORDS,
    checks=doctor.CHECKS,
    clock_repair=ClockRepair(reschedule=weekly.forget_future_reports),
    briefing=[Report(findings.for_briefing), Report(weekly.for_briefing, weekly.load_prices)],
)
