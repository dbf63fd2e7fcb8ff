"""The records of watches and predictions."""

from bot.agent.record import BRIEFLY, Record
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
        expired=lambda tx, cutoff: watching.watches.c.removed_at < tx.now - BRIEFLY,
    ),
    Record(
        "prediction",
        watching.predictions,
        "statement reason",
        "history",
        noun=lambda: _("Prediction"),
        line=lambda tx, row, excerpt: f"🔮 P{row.id} {literal(row.statement)}",
        own=True,
        expired=lambda tx, cutoff: watching.predictions.c.removed_at < tx.now - BRIEFLY,
    ),
    Record("sighting", watching.sightings, plain="hash"),
)
