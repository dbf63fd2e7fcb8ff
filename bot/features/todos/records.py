"""The records of to-dos."""

from bot.agent.record import Record
from config.i18n import _
from config.tables import todos

RECORDS = (
    Record(
        "todo",
        todos,
        "text",
        "state",
        noun=lambda: _("To-do"),
        own=True,
        dictated=True,
        rewordable=True,
    ),
)
