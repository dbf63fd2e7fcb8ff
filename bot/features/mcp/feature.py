"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.mcp import servers
from bot.features.mcp.records import RECORDS

FEATURE = Feature(
    services=[servers.keep_up],
    records=RECORDS,
)
