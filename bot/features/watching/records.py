"""The records of watches and predictions."""

from datetime import datetime

from bot.agent.record import BRIEFLY, Record
from bot.features.watching import watches
from config.core import Tx
from config.i18n import _
from config.tables import watching
from guard.text import literal


def _watch_from_now(tx: Tx, made_at: datetime) -> None:
    tx.change(watching.watches.update().values(read_at=None))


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
        plural=lambda: _("Watched pages and topics"),
        on_restore=_watch_from_now,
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
