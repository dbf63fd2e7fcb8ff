"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.sections import Place, StoredSections
from bot.agent.status import FeatureStatus
from bot.agent.tool import tools_in
from bot.features.team import (
    closing,
    doctor,
    privacy,
    prompt,
    setup,
    shared_settings,
    specialist_tools,
    tasks,
    tools,
)
from bot.features.team.commands import COMMANDS, for_briefing, on_stop
from bot.features.team.records import RECORDS
from bot.scheduler.clock_repair import ClockRepair
from bot.scheduler.duty import Duty, for_each
from bot.scheduler.job_type import JobType, Lane
from config.core import Tx
from config.i18n import _
from config.tables.team import tasks as tasks_table


def _status(tx: Tx) -> FeatureStatus:
    count = len(tasks.open_ones(tx))
    text = _("tasks with the team: {count}; /tasks shows them").format(count=count)
    return FeatureStatus(activity=text if count else "")


FEATURE = Feature(
    commands=COMMANDS,
    tools=tools_in(tools, specialist_tools),
    prompt=prompt.part,
    promises=prompt.promises,
    task_kinds=[tasks.WORK],
    jobs=[JobType(tasks.JOB, handler=None, lane=Lane.TASKS, awaited=True)],
    duties=[
        Duty(closing.abandoned, for_each(closing.abandoned, closing.give_up), while_paused=True)
    ],
    hides_run=privacy.hides_run,
    services=[shared_settings.keep_published],
    records=RECORDS,
    setup=[setup.step],
    checks=doctor.CHECKS,
    stop=on_stop,
    clock_repair=ClockRepair(keyed_by_day=[tasks_table.c.created_at]),
    status=_status,
    briefing=[StoredSections(Place.UNDER_WAY, for_briefing)],
)
