"""The kinds, lifetimes, trust levels and states of entries."""

from enum import StrEnum


class Kind(StrEnum):
    FACT = "fact"
    RULE = "rule"
    """A standing rule. Only the owner's word makes one, and every turn is given all of them."""
    DECISION = "decision"
    STYLE = "style"
    THREAD = "thread"
    EPISODE = "episode"
    PATTERN = "pattern"
    ANTIPATTERN = "antipattern"


class Lifetime(StrEnum):
    PERMANENT = "permanent"
    STRATEGIC = "strategic"
    OPERATIONAL = "operational"


class Trust(StrEnum):
    """From least to most."""

    OUTSIDE = "outside"
    INFERRED = "inferred"
    OWNER = "owner"

    def outranks(self, other: str) -> bool:
        order = list(Trust)
        return order.index(self) > order.index(Trust(other))


class EntryState(StrEnum):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    CONDENSED = "condensed"
    FADED = "faded"
    CLOSED = "closed"
    RETRACTED = "retracted"


class Progress(StrEnum):
    DONE = "done"
    OPEN = "open"
    STUCK = "stuck"


def usual_lifetime(kind: Kind) -> Lifetime:
    if kind is Kind.RULE:
        return Lifetime.PERMANENT
    return Lifetime.OPERATIONAL if kind in (Kind.EPISODE, Kind.THREAD) else Lifetime.STRATEGIC
