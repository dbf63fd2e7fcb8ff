"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.team import tasks

FEATURE = Feature(
    task_kinds=[tasks.WORK],
)
