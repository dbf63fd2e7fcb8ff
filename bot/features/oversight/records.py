"""The records of oversight."""

from bot.agent.record import Record
from config.tables.oversight import quarantines

RECORDS = (Record("quarantine", quarantines, plain="subject"),)
