"""What this package adds to Ivy."""

from bot.agent import toolbox
from bot.agent.cards import board, changes
from bot.agent.feature import Feature
from bot.agent.handlers import ButtonHandler
from bot.agent.tool import tools_in
from bot.scheduler.duty import Duty, for_each

FEATURE = Feature(
    tools=tools_in(toolbox),
    buttons=[ButtonHandler("change", changes.tap, noted=False)],
    duties=[Duty(board.overdue, for_each(board.overdue, board.expire), while_paused=True)],
)
