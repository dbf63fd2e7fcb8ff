"""All that the judge goes by. Each message of the owner's has a mark, such as `ev17`."""

from collections import Counter
from dataclasses import dataclass, field

from benchmarks.chaos.plan import Act, Blow, Fault

MARK = r"ev\d+\b"
ASKS_AGAIN = ("may have gone out already", "Do you still want it?")


@dataclass(frozen=True)
class Arrival:
    """A message as it first reached the phone."""

    at: float
    text: str


@dataclass(frozen=True)
class Tap:
    """The owner's first on a set of buttons, which is the one that counts."""

    at: float
    mark: str
    label: str


@dataclass(frozen=True)
class Letter:
    at: float
    mark: str
    to: str
    body: str


@dataclass
class Record:
    # What the outside saw.
    orders: dict[str, Act] = field(default_factory=dict)
    taps: list[Tap] = field(default_factory=list)
    arrivals: list[Arrival] = field(default_factory=list)
    letters: list[Letter] = field(default_factory=list)
    """As the SMTP server took them."""
    drafts: list[str] = field(default_factory=list)
    filed: list[str] = field(default_factory=list)
    """The marks in the Sent folder."""
    billed_tokens: int = 0
    cap_tokens: int = 10**9
    events: Counter = field(default_factory=Counter)
    planned: set[Blow | Fault] = field(default_factory=set)
    hits: Counter = field(default_factory=Counter)
    """By fault and the call that met it, or by blow and the call during which it fell."""

    # What SQL holds at the end.
    effects: list[tuple[str, str, str]] = field(default_factory=list)
    """Table, mark and state."""
    excuses: dict[str, str] = field(default_factory=dict)
    """By mark, what Ivy said when its turn ended without an answer."""
    queued_texts: list[str] = field(default_factory=list)
    admissions: list[tuple[str, float]] = field(default_factory=list)
    booked_tokens: int = 0
    unfinished: list[str] = field(default_factory=list)
    met: Counter = field(default_factory=Counter)
    """How often each of Ivy's defences had something to do."""
