"""Asking the index."""

from dataclasses import dataclass
from datetime import datetime

from bot.agent.runs import Run
from config.core import Core, Tx


@dataclass(frozen=True)
class Hit:
    ref: str
    """`memory:N`, `message:N` or, for an imported message, `passage:N`."""
    at: datetime
    speaker: str
    text: str
    outside: bool
    imported_id: str | None
    score: float
    close: bool
    """It fits well enough to be offered unasked."""


@dataclass(frozen=True)
class Query:
    text: str
    limit: int = 10
    apart: bool = False
    """Up to `limit` entries and as many messages, so that neither crowds out the other."""
    field: str | None = None
    """Only the entries of this field, and no messages."""
    before_message: int | None = None
    """Leave out this message of the conversation and all later ones."""


def by_words(tx: Tx, query: Query) -> list[Hit]:
    return []


async def find(core: Core, query: Query, run: Run | None = None) -> list[Hit]:
    """By words and, with an embedding model that answers in time, by meaning. Best first."""
    return []


def shortfall(tx: Tx) -> str:
    """For the owner: why search runs on keywords alone, and the fix. Empty if it does not."""
    return ""
