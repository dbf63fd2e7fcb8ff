"""What this package adds to Ivy."""

from bot.agent.cards import board, changes
from bot.agent.feature import Feature
from bot.agent.handlers import ButtonHandler
from bot.scheduler.duty import Duty, for_each

FEATURE = Feature(
    buttons=[ButtonHandler("change", changes.tap, noted=False)],
    duties=[Duty(board.overdue, for_each(board.overdue, board.expire), while_paused=True)],
)
