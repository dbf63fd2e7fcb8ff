"""Tasks that nobody waits for: choosing an agent, starting within a budget, reporting once.

Routines, the night shift and own work decide when there is work, and what follows its end.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from textwrap import shorten

from bot.agent.models.prompt import FailureCause
from bot.features.team import agents, costs, reports, tasks
from bot.features.team.agents import Profile
from bot.features.team.tasks import Order, TaskState
from config.core import Tx
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.tables import outbox as outbox_table
from config.tables.team import TaskRow
from guard import outbox
from guard.payloads import Kind, Message
from guard.text import literal

_EXCERPT = 300
_KEYWORDS = {
    "scout": r"research|find|compare|look\b|recherch|such|vergleich",
    "cody": r"scripts?\b|code\b|python|automat|skript|programmier",
    "pix": r"write|draft|chart|summar|translat|schreib|entw[iue]rf|diagramm|übersetz",
}


def fitting(home: Home, text: str) -> Profile:
    """Choose a specialist by keywords, with no model. Research is the likeliest job."""
    there = agents.specialists(home)
    named = [name for name, words in _KEYWORDS.items() if re.search(rf"\b(?:{words})", text, re.I)]
    for name in (*named, "scout", "pix", *there):
        if name in there:
            return agents.load(home, name)
    raise UserError(_("There is no specialist. `ivy setup team` adds some."))


def start(tx: Tx, key: str, order: Order, source: str) -> TaskRow:
    """Begin a task that nobody has tapped for, so the cost threshold lowers its budget too."""
    budget = min(tasks.most_cost(tx, order.specialist), tx.settings.cost_threshold, order.budget)
    return tasks.begin(tx, key, replace(order, budget=budget), source)


def report(
    tx: Tx, key: str, message: Message, sources: Iterable[str] = (), kind: Kind = Kind.RESULT
) -> None:
    """Post a message once. A repeat is not recorded as a stopped duplicate."""
    if not tx.find(outbox_table, key=key):
        outbox.post(tx, key, kind, message, sources=sources)


def was_cut_off(tx: Tx, task: TaskRow, causes: Iterable[FailureCause]) -> bool:
    """True if one of the owner's caps ended it, or a failure of the model for these causes."""
    return task.reason in {f"model_{cause}" for cause in causes} or tasks.met_a_cap(tx, task)


def verdict(tx: Tx, task: TaskRow) -> str:
    """Return how it ended, and what it cost."""
    cause = {
        "step_limit": _("step limit"),
        "time_limit": _("time limit"),
        "repeated_call": _("it repeated itself"),
        "cap_reached": _("budget or cap"),
        "crashed": _("it kept crashing"),
        "night_over": _("the night was over"),
    }.get(task.reason or "", _("the model failed") if task.state == TaskState.FAILED else "")
    cost = costs.in_words(costs.spent(tx, task))
    return f"{tasks.label(task)} ({', '.join(filter(None, (cause, cost)))})"


def excerpt(tx: Tx, task: TaskRow) -> str:
    """Return the start of the result and any refusals, as one line of Markdown."""
    opening = shorten(reports.work_of(tx, task), _EXCERPT, placeholder=" …")
    opening = literal(reports.corrected(tx, task, opening))
    return f"{opening} {reports.refusal_notice(tx, task)}".strip()
