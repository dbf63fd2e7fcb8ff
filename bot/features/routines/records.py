"""The records of routines and of the night's list."""

from bot.agent.record import Record
from bot.features.routines.night import items
from config.i18n import _
from config.tables.night import night_items
from config.tables.routines import occurrences, routines

RECORDS = (
    Record(
        "routine",
        routines,
        plain="file hash rule readings zone",
        noun=lambda: _("Routine"),
        known_by="file",
    ),
    Record("occurrence", occurrences, plain="key expected outcome"),
    Record(
        "night_item",
        night_items,
        "brief",
        "agent state held_by",
        noun=lambda: _("Night work"),
        line=lambda tx, row, excerpt: f"🌙 {items.title(row)}",
        own=True,
        dictated=True,
    ),
)
