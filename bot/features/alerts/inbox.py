"""What the inbox pass shares with the rest of Ivy. The pass itself is a job."""

from bot.features.calendar import sources
from bot.features.mail.connection import has_mailbox
from config.core import Tx


def has_work(tx: Tx) -> bool:
    return has_mailbox(tx.settings) or sources.has_any(tx.settings)
