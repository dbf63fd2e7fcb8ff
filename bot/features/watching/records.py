"""The records of watches and predictions."""

from bot.agent.record import Record
from bot.features.watching import watches
from config.i18n import _
from config.tables import watching
from guard.text import literal

RECORDS = (
    Record(
        "watch",
        watching.watches,
        "target",
        "kind",
        noun=lambda: _("Watch"),
        line=lambda tx, row, excerpt: f"👁 {watches.line(row)}",
        own=True,
    ),
    Record(
        "prediction",
        watching.predictions,
        "statement reason",
        "history",
        noun=lambda: _("Prediction"),
        line=lambda tx, row, excerpt: f"🔮 P{row.id} {literal(row.statement)}",
        own=True,
    ),
    Record("sighting", watching.sightings, plain="hash"),
)
