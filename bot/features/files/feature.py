"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.tool import tools_in
from bot.features.files import sums, tools, workspace_tools
from bot.features.files.commands import COMMANDS

FEATURE = Feature(
    commands=COMMANDS,
    tools=tools_in(tools, sums, workspace_tools),
)
