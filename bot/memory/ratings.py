"""Ratings of handovers and entries."""

from config.core import Tx


def tap(tx: Tx, journal_id: int, choice: str) -> str | None:
    return None


def rate(tx: Tx, subject: str, *, good: bool) -> None:
    """The owner's rating of `journal:N` or `memory:N`."""


def judge_standing(tx: Tx) -> str:
    """For the owner, in one line: the judge's kappa, its sample, and whether it counts."""
    return ""
