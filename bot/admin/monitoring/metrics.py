"""Prometheus metrics, counted in SQL when they are asked for. Load this lazily."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from sqlalchemy import Column, ColumnElement, func, select

from bot.admin.monitoring.health import Component
from bot.agent.incoming import UNANSWERED
from bot.scheduler.jobs import UNFINISHED, JobState
from config.core import Tx
from config.tables import audit, inbox, jobs, outbox, runs
from guard import budget, pause
from guard.approvals import undecided
from guard.outcomes import OutboxState

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_RECENT = timedelta(hours=24)
_LATEST_JOBS = 5000

# Name, description, label, and the value for each of the label's values.
Metric = tuple[str, str, str, Mapping[Any, float]]


def render(tx: Tx, failing: Sequence[Component]) -> bytes:
    registry = CollectorRegistry()
    up: Metric = "up", "1 while the part works", "part", {p: p not in failing for p in Component}
    for name, description, label, values in (up, *_money(tx), *_work(tx)):
        gauge = Gauge(f"ivy_{name}", description, [label], registry=registry)
        for key, value in values.items():
            gauge.labels(key).set(value)
    for name, description, value in _single_values(tx):
        Gauge(f"ivy_{name}", description, registry=registry).set(value)
    return generate_latest(registry)


def _money(tx: Tx) -> Iterator[Metric]:
    spent = {p: budget.spent(tx, budget.bounds(tx, p)[0])[0] for p in budget.PERIODS}
    caps = {period: budget.cap(tx, period) for period in budget.PERIODS}
    for name, amounts in (("spent", spent), ("cap", caps)):
        dollars = {period: amount.dollars for period, amount in amounts.items()}
        tokens = {period: amount.unpriced_tokens for period, amount in amounts.items()}
        yield f"{name}_dollars", "For the present day or month", "period", dollars
        yield f"{name}_unpriced_tokens", "Of models without a known price", "period", tokens


def _work(tx: Tx) -> Iterator[Metric]:
    since = tx.now - _RECENT
    waiting = _count(tx, outbox.c.state, outbox.c.settled_at.is_(None))
    settled = _count(tx, outbox.c.state, outbox.c.settled_at > since)
    by_state = dict.fromkeys(OutboxState, 0) | settled | waiting
    yield "outbox", "Waiting, or settled in the last 24 hours", "state", by_state
    latest = jobs.c.id > (tx.value(select(func.max(jobs.c.id))) or 0) - _LATEST_JOBS
    ended = _count(tx, jobs.c.state, latest & (jobs.c.ended_at > since))
    unfinished = _count(tx, jobs.c.state, jobs.c.state.in_(UNFINISHED))
    by_state = dict.fromkeys(JobState, 0) | ended | unfinished
    yield "jobs", "Unfinished, or ended in the last 24 hours", "state", by_state
    by_outcome = _count(tx, runs.c.outcome, runs.c.ended_at > since)
    yield "runs", "Ended in the last 24 hours", "outcome", by_outcome


def _single_values(tx: Tx) -> Iterator[tuple[str, str, float]]:
    unanswered = select(func.count()).where(inbox.c.state.in_(UNANSWERED))
    yield "paused", "1 during the pause", bool(pause.since(tx))
    yield "open_cards", "Cards that wait for a tap", len(undecided(tx))
    yield "waiting_inputs", "Messages that wait for a turn", tx.value(unanswered)
    backups = select(audit.c.at).filter_by(subject="ivy", event="backed_up")
    last = tx.value(backups.order_by(audit.c.id.desc()).limit(1))
    yield "last_backup_timestamp_seconds", "The nightly one, or 0", last.timestamp() if last else 0


def _count(tx: Tx, column: Column[Any], which: ColumnElement[bool]) -> dict[Any, int]:
    rows = tx.rows(select(column, func.count()).where(which).group_by(column))
    return {row[0]: row[1] for row in rows}
