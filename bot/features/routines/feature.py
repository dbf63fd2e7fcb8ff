"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.routines import clock, own_work
from bot.features.routines.night import shift

FEATURE = Feature(
    task_kinds=[clock.KIND, shift.KIND, own_work.KIND],
)
