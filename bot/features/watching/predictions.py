"""Standing predictions: the owner's statements, whose probability follows a watch's news."""

from collections.abc import Sequence

from sqlalchemy import select

from bot.features.watching import watches
from config.core import Tx
from config.errors import UserError
from config.i18n import _, day
from config.tables.watching import PredictionRow, predictions
from config.text import storable
from guard import audit
from guard.text import literal

MOST_PER_WATCH = 3
LONGEST = 200
EVEN_ODDS = 50

_REMEMBERED = 5


def of(tx: Tx, watch_id: int) -> Sequence[PredictionRow]:
    standing = select(predictions).filter_by(watch_id=watch_id, removed_at=None)
    return tx.rows(standing.order_by(predictions.c.id))


def add(
    tx: Tx, watch_id: int, statement: str, percent: int, *, source: str, outside: bool
) -> PredictionRow:
    statement = " ".join(storable(statement).split())
    if not (0 < len(statement) <= LONGEST and 0 <= percent <= 100):
        text = _("A prediction needs a statement of 1 to {count} characters, and 0 to 100%.")
        raise UserError(text.format(count=LONGEST))
    _check_room(tx, watch_id)
    columns = {"statement": statement, "percent": percent, "outside": outside, "history": []}
    row = tx.get(
        predictions, tx.insert(predictions, watch_id=watch_id, changed_at=tx.now, **columns)
    )
    tx.derive(f"prediction:{row.id}", source)
    audit.record(tx, source, "prediction_set", f"prediction:{row.id}")
    return row


def move(tx: Tx, row: PredictionRow, percent: int, reason: str, *, source: str) -> PredictionRow:
    """Set a new probability. The row then holds outside text, from which the reason came."""
    columns = {"percent": percent, "history": [*row.history, row.percent][-_REMEMBERED:]}
    tx.update(predictions, row.id, reason=reason, outside=True, changed_at=tx.now, **columns)
    tx.derive(f"prediction:{row.id}", source)
    return tx.get(predictions, row.id)


def resume(tx: Tx, row: PredictionRow, *, actor: str) -> None:
    if row.removed_at:
        _check_room(tx, row.watch_id)
        tx.update(predictions, row.id, removed_at=None)
        audit.record(tx, actor, "prediction_set", f"prediction:{row.id}")


def remove(tx: Tx, row: PredictionRow, *, actor: str) -> None:
    tx.update(predictions, row.id, removed_at=tx.now)
    audit.record(tx, actor, "prediction_removed", f"prediction:{row.id}")


def by_id(tx: Tx, number: int, *, even_removed: bool = False) -> PredictionRow:
    if (row := tx.find(predictions, id=number)) and (even_removed or not row.removed_at):
        return row
    raise UserError(_("There is no prediction P{id}. /watch lists them.").format(id=number))


def line(tx: Tx, row: PredictionRow) -> str:
    course = " → ".join([*(f"{each}%" for each in row.history), f"**{row.percent}%**"])
    why = f" ({day(tx.local(row.changed_at).date())}: {literal(row.reason)})" if row.reason else ""
    return f"P{row.id} {literal(row.statement)}: {course}{why}"


def confirmation(tx: Tx, row: PredictionRow) -> str:
    return _("🔮 Prediction noted: {prediction}").format(prediction=line(tx, row))


def removal_notice(tx: Tx, row: PredictionRow) -> str:
    return _("Prediction dropped: {prediction}").format(prediction=line(tx, row))


def _check_room(tx: Tx, watch_id: int) -> None:
    if len(of(tx, watches.by_id(tx, watch_id).id)) >= MOST_PER_WATCH:
        text = _("A watch has at most {count} predictions. Remove one first; /watch lists them.")
        raise UserError(text.format(count=MOST_PER_WATCH))
