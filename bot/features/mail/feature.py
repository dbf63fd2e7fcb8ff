"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.features.mail.records import RECORDS

FEATURE = Feature(records=RECORDS)
