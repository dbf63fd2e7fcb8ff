"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.tool import tools_in
from bot.features.files import stored, sums, tools, workspace_tools
from bot.features.files.commands import COMMANDS
from bot.memory.forgetting import retention
from bot.scheduler.duty import Duty

FEATURE = Feature(
    duties=[Duty(stored.may_ask, stored.ask_about_new, when=retention.period)],
    commands=COMMANDS,
    tools=tools_in(tools, sums, workspace_tools),
)
