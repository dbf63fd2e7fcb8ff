"""What memory gave to each run, as the table `supplies` stores it."""

from collections.abc import Collection, Sequence
from enum import StrEnum

from sqlalchemy import bindparam, select

from config.core import AnyRow, Tx
from config.refs import ids
from config.tables.memory import supplies


class Retrieval(StrEnum):
    STANDING = "standing"
    """Given to every turn: rules, permanent facts, the last handover and the gist."""
    PRIMED = "primed"
    """Found by searching for the run's input."""
    RECALLED = "recalled"


_OF_RUNS = (
    select(supplies.c.ref, supplies.c.how)
    .where(supplies.c.run_id.in_(bindparam("runs", expanding=True)))
    .order_by(supplies.c.id)
)


def record(tx: Tx, run_id: int, refs: Collection[str], how: Retrieval) -> None:
    known = {row.ref for row in of_runs(tx, [run_id]) if row.how == how} if refs else ()
    if new := [ref for ref in dict.fromkeys(refs) if ref not in known]:
        rows = [{"run_id": run_id, "ref": ref, "how": how} for ref in new]
        tx.connection.execute(supplies.insert(), rows)


def of_runs(tx: Tx, run_ids: Sequence[int]) -> Sequence[AnyRow]:
    return tx.rows(_OF_RUNS, runs=list(run_ids))


def entry_ids(tx: Tx, run_ids: Sequence[int], *, found_only: bool = False) -> set[int]:
    rows = (
        row for row in of_runs(tx, run_ids) if not (found_only and row.how == Retrieval.STANDING)
    )
    return set(ids((row.ref for row in rows), "memory"))
