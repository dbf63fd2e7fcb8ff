"""When observations amount to a finding. One that has been filed never counts again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median

from sqlalchemy import func, select

from bot.agent.runs import agent_title
from bot.features.oversight import observations
from bot.features.oversight.observations import Observation
from config.core import Tx
from config.i18n import _, dollars
from config.tables import runs, tool_calls

_OFTEN = 3
_LEAST_SHARE_FAILING = 1 / 4
_GROWTH = 1.5
_LEAST_RISES = (0.01, 3, 120)
"""In dollars, model calls and seconds."""

Threshold = Callable[[Tx, Sequence[Observation]], str | None]
"""Takes one subject's new observations, oldest first. Returns a headline, or None if too few."""


@dataclass(frozen=True)
class Pattern:
    kind: str
    headline: str
    """Written by code, and free of anyone's text."""
    observations: Sequence[Observation]

    @property
    def key(self) -> str:
        last = self.observations[-1]
        return f"{self.kind}:{last.subject}:{last.run_id or 0}-{last.task_id or 0}"


def new(tx: Tx) -> Iterator[Pattern]:
    """Yield the patterns that have not been filed."""
    for kind, read, threshold in _PATTERNS:
        # One observation for each task or turn, however often it met the trouble.
        found: dict[str, dict[object, Observation]] = defaultdict(dict)
        for seen in sorted(read(tx), key=_in_order):
            found[seen.subject][seen.task_id or f"run:{seen.run_id}"] = seen
        for subject, each in found.items():
            fresh = sorted(each.values(), key=_in_order)
            if mark := tx.mark(_mark(kind, subject)):
                fresh = [seen for seen in fresh if seen.at > datetime.fromisoformat(mark)]
            if fresh and (headline := threshold(tx, fresh)):
                yield Pattern(kind, headline, fresh)


def use_up(tx: Tx, pattern: Pattern) -> None:
    """Mark a pattern as filed. The mark outlasts the finding, which may be forgotten."""
    last = pattern.observations[-1]
    tx.set_mark(_mark(pattern.kind, last.subject), last.at.isoformat())


def _in_order(seen: Observation) -> tuple[datetime, int]:
    return seen.at, seen.run_id or seen.task_id or 0


def _mark(kind: str, subject: str) -> str:
    return f"supervised:{kind}:{subject}"


def _often(wording: Callable[[], str]) -> Threshold:
    return lambda tx, found: _worded(wording(), found) if len(found) >= _OFTEN else None


def _tool_error(tx: Tx, found: Sequence[Observation]) -> str | None:
    """Return a headline unless the errors are rare among the tool's calls."""
    if len(found) < _OFTEN:
        return None
    users = select(func.count(runs.c.id.distinct())).join_from(runs, tool_calls)
    since = users.where(runs.c.ended_at >= found[-_OFTEN].at, tool_calls.c.tool == found[0].tool)
    if _LEAST_SHARE_FAILING * tx.value(since.where(runs.c.ended_at <= found[-1].at)) > _OFTEN:
        return None
    return _worded(_("{tool} gave the same error in {count} runs."), found)


def _false_report(tx: Tx, found: Sequence[Observation]) -> str:
    return _worded(_("{agent} reported trouble with {tool} that the receipts do not show."), found)


def _growth(tx: Tx, found: Sequence[Observation]) -> str | None:
    if len(found) < 2 * _OFTEN:
        return None
    for measure, least_rise in enumerate(_LEAST_RISES):
        values = [seen.effort[measure] for seen in found]
        earlier, now = sorted(values[:-_OFTEN]), min(values[-_OFTEN:])
        usual, high = median(earlier), earlier[len(earlier) * 4 // 5]
        if now > high and now >= max(usual * _GROWTH, usual + least_rise):
            text = (
                _("The same task of {agent} has grown dearer: from {before} to {now}."),
                _("The same task of {agent} has grown longer: from {before} to {now} steps."),
                _("The same task of {agent} has grown longer: from {before} to {now} seconds."),
            )[measure]
            before, after = (f"{each:.0f}" if measure else dollars(each) for each in (usual, now))
            return _worded(text, found, before=before, now=after)
    return None


def _wait(tx: Tx, found: Sequence[Observation]) -> str:
    text = _("Task #{id} of {agent} has waited {days} days for your answer.")
    return _worded(text, found, id=found[0].task_id, days=(tx.now - found[0].at).days)


def _worded(text: str, found: Sequence[Observation], **more: object) -> str:
    last = found[-1]
    return text.format(agent=agent_title(last.agent), tool=last.tool, count=len(found), **more)


_PATTERNS: tuple[tuple[str, Callable[[Tx], Iterable[Observation]], Threshold], ...] = (
    (
        "step_limit",
        observations.step_limits,
        _often(lambda: _("{count} tasks of {agent} ended at the step limit.")),
    ),
    ("tool_error", observations.tool_errors, _tool_error),
    (
        observations.REPEATED,
        observations.findings,
        _often(lambda: _("{agent} has filed the same finding {count} times.")),
    ),
    (
        observations.REPEATED,
        observations.review_findings,
        _often(lambda: _("Reviews found the same fault in {count} tasks of {agent}.")),
    ),
    ("false_report", observations.false_reports, _false_report),
    ("growth", observations.efforts, _growth),
    ("waiting", observations.waits, _wait),
)
