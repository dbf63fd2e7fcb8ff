"""Notices about spending, disk space and a stuck outbox. No model is involved."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import func, select

from config import disk, reserve
from config.core import Tx
from config.i18n import _, dollars, moment, number
from config.tables import outbox as outbox_table
from guard import budget, outbox
from guard.outcomes import Hold
from guard.payloads import Kind, Message

_NEARLY = 0.8
_LONG_ENOUGH_FOR_A_TREND = timedelta(days=7)
_STUCK_FOR = timedelta(hours=6)

Notice = tuple[str, Kind, str]
"""Its cause with the period in which it is told once, its kind and its text."""


def has_work(tx: Tx) -> bool:
    return bool(_untold(tx))


def carry_out(tx: Tx) -> None:
    for key, kind, text in _untold(tx):
        outbox.post(tx, key, kind, Message(text=text))


def _untold(tx: Tx) -> list[Notice]:
    notices = (*_spending(tx), *_disk(tx), *_stuck(tx))
    keyed = ((f"alert:{cause}", kind, text) for cause, kind, text in notices)
    return [notice for notice in keyed if not tx.find(outbox_table, key=notice[0])]


def _spending(tx: Tx) -> Iterator[Notice]:
    start, end = budget.bounds(tx, "monthly")
    spent, cap = budget.spent(tx, start)[0], budget.cap(tx, "monthly")
    for setting, used, limit, words in (
        ("IVY_BUDGET_MONTHLY", spent.dollars, cap.dollars, dollars),
        ("IVY_BUDGET_MONTHLY_TOKENS", spent.unpriced_tokens, cap.unpriced_tokens, _tokens),
    ):
        expected = used * ((end - start) / max(tx.now - start, _LONG_ENOUGH_FOR_A_TREND))
        if used and used >= _NEARLY * limit:
            cause, text = "nearly", _("💰 This month I have used {used} of your cap of {cap}.")
        elif expected > limit and tx.now - start >= _LONG_ENOUGH_FOR_A_TREND:
            cause = "on_course"
            text = _("💰 At this pace the month comes to {expected}, over your cap of {cap}.")
        else:
            continue
        text += " " + _("/cost shows on what; `{setting}` sets the cap.")
        amounts = {"used": words(used), "cap": words(limit), "expected": words(expected)}
        text = text.format(setting=setting, **amounts)
        yield f"{cause}:{setting}:{tx.local():%Y-%m}", Kind.UNPROMPTED, text


def _tokens(amount: float) -> str:
    return _("{count} tokens").format(count=number(round(amount)))


def _disk(tx: Tx) -> Iterator[Notice]:
    with suppress(OSError):
        free = disk.free_mb(tx.home.data)
        if free < disk.LITTLE_MB and not reserve.disk_is_full(tx.home):  # That has its own notice.
            text = _(
                "⚠️ The disk with my home folder has only {count} MB left. "
                "Free some space: once it is full I can store nothing."
            )
            yield f"disk:{tx.local():%G-W%V}", Kind.RESULT, text.format(count=number(free))


def _stuck(tx: Tx) -> Iterator[Notice]:
    """Yield a notice if sends keep failing. Those held for other reasons are not stuck."""
    failing = select(func.count(), func.min(outbox_table.c.failing_since)).where(
        outbox_table.c.settled_at.is_(None),
        outbox_table.c.reason == Hold.RETRY,
        outbox_table.c.key.not_like("alert:%"),
    )
    [(count, since)] = tx.rows(failing)
    if since and tx.now - since >= _STUCK_FOR:
        text = _(
            "⚠️ Messages or changes got stuck in my outbox on {when} ({count} so far). "
            "/status shows whether they still are; if so, check the network and my settings."
        )
        text = text.format(when=moment(tx.local(since)), count=count)
        yield f"stuck:{tx.local(since).date()}", Kind.RESULT, text
