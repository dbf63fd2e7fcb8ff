"""Every run of the agent loop, with its receipt and transcript."""

import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select

from bot.admin.console import params, routes, words
from bot.agent import runs as run_store
from bot.agent.outside import symmetry
from bot.agent.transcript import Role
from bot.features.team import costs
from bot.memory import retrievals
from config.core import AnyRow, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import RunRow, charges, messages, runs, tool_calls
from config.text import storable
from guard import budget

_RUNNING = "running"
_OUTCOME = func.coalesce(runs.c.outcome, _RUNNING)


def _runs(tx: Tx, query: routes.Query) -> dict[str, Any]:
    wanted = select(runs)
    for name, column in (("agent", runs.c.agent), ("outcome", _OUTCOME)):
        if query.get(name):
            wanted = wanted.where(column == storable(query[name]))
    rows, before = params.newest(tx, wanted, query)
    seen = tx.rows(select(runs.c.agent, runs.c.outcome).distinct())
    return {
        "runs": [(run, _opening(tx, run), _cost(tx, run)) for run in rows],
        "before": before,
        "agents": {row.agent: words.agent(tx, row.agent) for row in seen},
        "outcomes": {row.outcome or _RUNNING: words.run_outcome(row.outcome) for row in seen},
    }


def _opening(tx: Tx, run: RunRow) -> AnyRow | None:
    """Return the owner's first message of a turn, by which they can recognise it."""
    if run.agent != run_store.MAIN_AGENT:
        return None
    said = select(messages.c.text, messages.c.outside).filter_by(run_id=run.id, role=Role.INPUT)
    return tx.first(said.order_by(messages.c.id).limit(1))


def _cost(tx: Tx, run: RunRow) -> str:
    return costs.in_words(budget.spent_by(tx, [run.id]))


def _run(tx: Tx, query: routes.Query) -> dict[str, Any]:
    if not (run := tx.find(runs, id=params.number_in(query))):
        raise UserError(_("There is no such run. The page Runs lists them."))
    billed = select(charges).where(charges.c.run_id == run.id, charges.c.state != "released")
    calls = tx.rows(select(tool_calls).filter_by(run_id=run.id))
    return {
        "run": run,
        "receipt": run_store.receipt(tx, run.id),
        "cost": _cost(tx, run),
        "charges": tx.rows(billed.order_by(charges.c.id)),
        "entries": sorted(retrievals.entry_ids(tx, [run.id])),
        "steps": symmetry.with_clean_steps(tx, run.id),
        "check": symmetry.report_title(),
        "checked": symmetry.report_lines(tx, run.id),
        "outcomes": {call.result_id: call.outcome for call in calls},
        "arguments": _arguments,
    }


def _arguments(written: str) -> Sequence[tuple[str, str]]:
    """Return a tool call's arguments as names and values. Invalid JSON is shown as it is."""
    try:
        given = json.loads(written).items()
    except (ValueError, AttributeError, RecursionError):
        return [("", written)]
    return [(storable(name), storable(str(value))) for name, value in given]


ROUTES = [routes.page("runs", _runs), routes.page("run", _run, section="runs")]
