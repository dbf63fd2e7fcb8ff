"""Entries and passages as a model reads them."""

from bot.agent.fence import as_outside
from bot.memory import entries
from bot.memory.kinds import EntryState, Kind, Trust
from bot.memory.search.finding import Hit
from config.core import Tx
from config.tables.memory import MemoryRow

_LABELS: dict[str, str] = {Kind.ANTIPATTERN: "WARNING", Kind.THREAD: "open thread"}
_EARLIER_VERSIONS = 3


def entry(tx: Tx, row: MemoryRow, *, with_history: bool = False) -> str:
    labels = [
        _LABELS.get(row.kind, row.kind),
        row.progress,
        row.kind == Kind.ANTIPATTERN and f"severity {row.severity}, {row.times}×",
        row.state != EntryState.ACTIVE and row.state,
        row.trust == Trust.INFERRED and "inferred",
        f"{tx.local(row.created_at):%Y-%m-%d}",
    ]
    details = {"": row.text, "Why: ": row.reason, "Not: ": row.alternatives, "So: ": row.advice}
    text = " ".join(f"{label}{value}" for label, value in details.items() if value)
    line = (
        f"#{row.id} ({', '.join(each for each in labels if each)}) {marked(text, is_outside(row))}"
    )
    earlier = entries.history(tx, row) if with_history else ()
    # Outside text that has been put right would taint every reading of the correction.
    for older in [it for it in earlier if is_outside(row) or not is_outside(it)][
        :_EARLIER_VERSIONS
    ]:
        until = f"{tx.local(older.changed_at):%Y-%m-%d}"
        line += f"\n  until {until}: {marked(older.text, is_outside(older))}"
    return line


def handle(tx: Tx, row: MemoryRow) -> str:
    """Name an entry without any of its words."""
    return f"#{row.id} ({_LABELS.get(row.kind, row.kind)}, {tx.local(row.created_at):%Y-%m-%d})"


def passage(tx: Tx, hit: Hit, longest: int) -> str:
    text = marked(f"{hit.speaker}: {hit.text}", hit.outside, longest)
    return f"Said on {tx.local(hit.at):%a %Y-%m-%d}, {text}"


def is_outside(row: MemoryRow) -> bool:
    return bool(row.trust == Trust.OUTSIDE)


def marked(text: str, outside: bool, longest: int | None = None) -> str:
    """Return the text on one line, so that it cannot pass for a further entry."""
    text = " ".join(text.split())
    if longest and len(text) > longest:
        text = f"{text[:longest]}…"
    return as_outside(text).replace("\n", "") if outside else text
