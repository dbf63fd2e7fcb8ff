"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.sections import FetchedSections, Place
from bot.agent.status import Connection, FeatureStatus
from bot.agent.tool import tools_in
from bot.features.calendar import briefing, setup, tools
from config.core import Tx
from config.i18n import _


def _status(tx: Tx) -> FeatureStatus:
    kinds = {
        "CalDAV": tx.settings.caldav_url,
        "Google": tx.settings.google_refresh_token,
        "ICS": tx.settings.ics_urls,
    }
    names = ", ".join(name for name, is_set_up in kinds.items() if is_set_up)
    return FeatureStatus({_("Calendar"): Connection(names, True) if names else None})


FEATURE = Feature(
    tools=tools_in(tools),
    setup=[setup.step],
    checks=setup.CHECKS,
    status=_status,
    briefing=[FetchedSections(Place.EVENTS, lambda: _("Calendar"), briefing.for_briefing)],
)
