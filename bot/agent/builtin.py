"""What this package adds to Ivy."""

from bot.agent.cards import board
from bot.agent.feature import Feature
from bot.scheduler.duty import Duty, for_each

FEATURE = Feature(
    duties=[Duty(board.overdue, for_each(board.overdue, board.expire), while_paused=True)],
)
