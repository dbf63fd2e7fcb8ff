"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.mcp import servers

FEATURE = Feature(
    services=[servers.keep_up],
)
