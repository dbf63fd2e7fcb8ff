"""What this feature adds to Ivy."""

from bot.agent.feature import Feature

FEATURE = Feature()
