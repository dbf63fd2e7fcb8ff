"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.tool import tools_in
from bot.features.calendar import setup, tools

FEATURE = Feature(
    tools=tools_in(tools),
    setup=[setup.step],
    checks=setup.CHECKS,
)
