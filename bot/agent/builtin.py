"""What this package adds to Ivy."""

from bot.agent.feature import Feature

FEATURE = Feature()
