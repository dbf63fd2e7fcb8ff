"""The records of oversight."""

from bot.agent.record import Record
from bot.features.oversight import weekly
from config.tables import marks
from config.tables.oversight import quarantines

RECORDS = (
    Record("quarantine", quarantines, plain="subject"),
    Record("mark", marks, on_restore=lambda tx, made_at: weekly.count_as_given(tx)),
)
