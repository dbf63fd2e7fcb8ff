"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.sections import Place, StoredSections
from bot.agent.status import FeatureStatus
from bot.agent.tool import tools_in
from bot.features.reminders import briefing, firing, prompt, reminders, tools
from bot.features.reminders.buttons import BUTTONS
from bot.features.reminders.clock_repair import CLOCK_REPAIR
from bot.features.reminders.commands import COMMANDS
from bot.features.reminders.records import RECORDS
from bot.scheduler.duty import Duty, for_each
from config.core import Tx
from config.i18n import _


def _status(tx: Tx) -> FeatureStatus:
    coming = reminders.upcoming(tx, limit=1)
    text = reminders.line(tx, coming[0]) if coming else _("none")
    return FeatureStatus(lines={_("Next reminder"): text})


FEATURE = Feature(
    commands=COMMANDS,
    tools=tools_in(tools),
    prompt=prompt.part,
    promises=prompt.promises,
    unmet_request=prompt.unmet_request,
    buttons=BUTTONS,
    duties=[
        Duty(
            firing.in_other_zones,
            for_each(firing.in_other_zones, firing.move_to_new_zone),
            while_paused=True,
        ),
        Duty(
            reminders.due,
            for_each(reminders.due, firing.fire),
            next_due=reminders.next_due,
            urgent=True,
            while_paused=True,
        ),
    ],
    records=RECORDS,
    clock_repair=CLOCK_REPAIR,
    status=_status,
    briefing=[
        StoredSections(Place.DUE, briefing.due),
        StoredSections(Place.OVERDUE, briefing.not_ticked_off),
    ],
)
