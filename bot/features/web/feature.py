"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.sections import FetchedSections, Place
from bot.agent.tool import tools_in
from bot.features.web import feeds, setup, tools
from config.i18n import _

FEATURE = Feature(
    tools=tools_in(tools),
    setup=[setup.search_step, setup.feeds_step],
    briefing=[FetchedSections(Place.NEWS, lambda: _("Feeds"), feeds.for_briefing)],
)
