"""What a restore must not take back, since it has happened in the world: above all, spending."""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import select

from bot.agent.runs import MAIN_AGENT
from bot.backup.archive import Manifest
from bot.backup.present import Present
from bot.memory.forgetting import catalogue
from config import mark_names
from config.core import Row, Tx
from config.tables import charges, marks, runs
from guard import budget


def carry_over(tx: Tx, present: Present, wanted: Manifest) -> None:
    _spending(tx, present, min(budget.bounds(tx, "monthly")[0], wanted.made_at))
    if wanted.instance and present.instance == wanted.instance:
        for record in catalogue.records(tx):
            if record.carry_over:
                record.carry_over(tx, present)
        for mark in present.rows(marks, "*", marks.c.name.startswith(mark_names.LISTENING)):
            tx.set_mark(mark.name, mark.value)


def _spending(tx: Tx, present: Present, since: datetime) -> None:
    """A charge is known by its time and item, since the ids may be another database's."""
    known = defaultdict(list)
    for row in tx.rows(select(charges).where(charges.c.at >= since).order_by(charges.c.id)):
        known[row.at, row.item].append(row.id)
    today = runs.c.started_at >= budget.bounds(tx, "daily")[0]
    of_agents = {run.id: run for run in present.rows(runs, "*", today, runs.c.agent != MAIN_AGENT)}
    for row in present.rows(charges, "*", charges.c.at >= since):
        values = {name: value for name, value in row._asdict().items() if not name.endswith("id")}
        if same := known[row.at, row.item]:  # It may have been settled since.
            tx.update(charges, same.pop(0), **values)
        else:
            run = of_agents.get(row.run_id)
            tx.insert(charges, **values, run_id=_receipt(tx, run) if run else None)


def _receipt(tx: Tx, run: Row) -> int:
    """An agent's own daily cap counts by its runs. This one has no transcript to hand over."""
    if same := tx.find(runs, agent=run.agent, started_at=run.started_at):
        return int(same.id)
    kept = {name: getattr(run, name) for name in ("agent", "tier", "background", "started_at")}
    ended = {"ended_at": run.ended_at or tx.now, "outcome": run.outcome or "stopped"}
    return int(tx.insert(runs, **kept, **ended, handover_id=0))
