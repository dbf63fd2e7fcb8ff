"""Tasks that run while nobody waits for them: who gets one, and its result in brief."""

import re
from textwrap import shorten

from bot.features.team import agents, costs, reports, tasks
from bot.features.team.agents import Profile
from bot.features.team.tasks import TaskState
from bot.pipeline import honesty
from config.core import Row, Tx
from config.errors import UserError
from config.home import Home
from config.i18n import _
from guard.text import literal

_EXCERPT = 300
_TRADES = {
    "scout": r"research|find|compare|look\b|recherch|such|vergleich",
    "cody": r"scripts?\b|code\b|python|automat|skript|programmier",
    "pix": r"write|draft|chart|summar|translat|schreib|entw[iue]rf|diagramm|übersetz",
}


def fitting(home: Home, text: str) -> Profile:
    """By the words of the job, with no model. Research is the likeliest, so it comes first."""
    there = [name for name in agents.files(home) if name != agents.REVIEWER]
    named = [name for name, words in _TRADES.items() if re.search(rf"\b(?:{words})", text, re.I)]
    for name in (*named, "scout", "pix", *there):
        if name in there:
            return agents.load(home, name)
    raise UserError(_("There is no specialist. `ivy setup team` adds some."))


def budget(tx: Tx, specialist: Profile, most: float) -> float:
    """Nobody has tapped for it, so the threshold holds too."""
    usual = costs.most(specialist, tasks.reviewer_of(tx))
    return min(usual, tx.settings.cost_threshold, most)


def verdict(tx: Tx, task: Row) -> str:
    cause = {
        "step_limit": _("step limit"),
        "time_limit": _("time limit"),
        "repeated_call": _("it repeated itself"),
        "cap_reached": _("budget or cap"),
        "crashed": _("it kept crashing"),
        "night_over": _("the night was over"),
    }.get(task.reason, _("the model failed") if task.state == TaskState.FAILED else "")
    cost = costs.in_words(costs.spent(tx, task))
    return f"{tasks.label(task)} ({', '.join(filter(None, (cause, cost)))})"


def excerpt(tx: Tx, task: Row) -> str:
    """Return the start of the result and any refusals, as one line of Markdown."""
    start = shorten(reports.work_of(tx, task), _EXCERPT, placeholder=" …")
    start = literal(honesty.with_correction(tx, task, start))
    return f"{start} {reports.refusal_notice(tx, task)}".strip()
