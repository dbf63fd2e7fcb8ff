"""Where text is kept. Every text, JSON or binary column is declared here, or a test fails.

A new table takes one line: `Holder("task", tasks, "title brief", own=True)` has its rows searched,
followed along `sources` and foreign keys as `task:N`, and deleted. Columns that never hold
anyone's words go into TEXT_FREE.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

from sqlalchemy import Column, ColumnElement, Table, or_, select

from bot.memory.forgetting import words
from bot.memory.forgetting.writes import GONE, Forget
from config import tables
from config.core import Row, Tx
from config.tables import heartbeat, memory, night, search, skills, team, watching

T = TypeVar("T")

_AT_ONCE = 500
# The placeholder, and the example that /help gives.
_NOBODYS = re.compile(
    rf"{re.escape(GONE)}|\[vergessen]|/forget (my old address|meine alte Adresse)\b"
)
_NO_WRITE = {"action": Forget.action, "payload": Forget(title=GONE).stored()}
_TYPE = tables.files.c.media_type


@dataclass(frozen=True, eq=False)
class Holder:
    kind: str
    """What its references begin with."""
    table: Table
    columns: str
    own: bool = False
    """One of the owner's things: it does not go merely for coming from the same message."""
    blank: Mapping[str, object] | None = None
    """The row stays, with these values, because its key or its place is still needed."""
    searched: ColumnElement[bool] | bool = True
    """Which rows are read. The others go only with what they belong to."""


HOLDERS = (
    Holder("memory", memory.memories, "text reason alternatives advice topic", own=True),
    Holder("mention", memory.mentions, "name"),
    Holder("journal", memory.journal, "text"),
    Holder(
        "passage", search.passages, "text speaker", searched=search.passages.c.ref.like("passage:%")
    ),
    Holder("inbox", tables.inbox, "text quote", blank={"text": GONE, "quote": None}),
    Holder("message", tables.messages, "text data", blank={"text": GONE, "data": None}),
    Holder("summary", tables.summaries, ""),
    Holder("outbox", tables.outbox, "payload", blank={"content_hash": None}),
    Holder("part", tables.parts, "body refusal", searched=False),
    Holder(
        "approval",
        tables.approvals,
        "payload reason",
        own=True,
        blank={**_NO_WRITE, "hash": "", "reason": None},
    ),
    Holder("change", tables.changes, "text undo", own=True, blank={"text": GONE, "undo": None}),
    Holder("attachment", tables.attachments, "name text locator"),
    Holder("file", tables.files, "name"),
    Holder(
        "content",
        tables.files,
        "content",
        searched=or_(*map(_TYPE.like, ("text/%", "message/%", "%json", "%/xml", "%/zip"))),
    ),
    Holder("todo", tables.todos, "text", own=True),
    Holder("commitment", tables.commitments, "text", own=True),
    Holder(
        "earlier_wording",
        tables.commitments,
        "previous",
        blank={"previous": None, "version": tables.commitments.c.version + 1},  # No more Undo.
    ),
    Holder("firing", tables.firings, ""),
    Holder("invoice", tables.invoices, "reading identity path", own=True),
    Holder("task", team.tasks, "brief question project", own=True),
    Holder("task_file", team.task_files, "path content"),
    Holder("review", team.reviews, "findings"),
    Holder("gap", skills.gaps, "text", own=True),
    Holder("night_item", night.night_items, "brief", own=True),
    Holder("watch", watching.watches, "target", own=True),
    Holder("prediction", watching.predictions, "statement reason", own=True),
    Holder("urgency_rule", heartbeat.urgency_rules, "sender words about", own=True),
    Holder("followup", heartbeat.followups, "who subject thread", own=True),
    Holder(
        "seen_event", heartbeat.seen_events, "title organizer", blank={"title": "", "organizer": ""}
    ),
)
BY_KIND = {holder.kind: holder for holder in HOLDERS}

TEXT_FREE = {
    "approvals": "key action hash state",
    "attachments": "media_type",
    "audit": "actor event subject reason",
    "changes": "key channel state",
    "charges": "item tier state",
    "commitments": "key kind rule zone state",
    "files": "media_type",
    "firings": "state",
    "followups": "state",
    "forgettings": "refs",
    "gaps": "agent skill",
    "inbox": "channel external_id sender platform_id kind state tier",
    "invoices": "key hash extension state",
    "jobs": "key name arguments state",
    "journal": "kind agent author progress used",
    "marks": "name value",
    "mcp_classes": "server tool given seal",
    "mcp_servers": "name identity trouble",
    "mcp_tools": "server name alias description parameters seal",
    "memories": "kind progress field lifetime trust writer state gist quote_hash",
    "messages": "role",
    "night_items": "agent state held_by",
    "outbox": "key kind action target subject state reason refused_by content_hash",
    "parts": "state receipt external_id",
    "passages": "ref field stream imported_id",
    "predictions": "history",
    "quarantines": "subject",
    "ratings": "subject rater",
    "reviews": "reviewer",
    "runs": "agent channel tier outcome",
    "seen_events": "source key",
    "sightings": "hash",
    "sources": "derived source",
    "supplies": "ref how",
    "task_files": "given_hash",
    "tasks": "key agent specialist reviewer purpose channel state reason",
    "todos": "state",
    "tool_calls": "key tool outcome",
    "watches": "kind",
    # From files that the owner edits, which forgetting leaves alone.
    "occurrences": "key expected outcome",
    "routines": "file hash rule readings zone",
    "skill_files": "path content",
    "skill_versions": "name hash description",
    "skills": "name earlier seen",
}
INDEXED = {"passages": "terms", "vectors": "model vector"}
"""Copies, which `index.remove` takes out."""


def kind_of(ref: str) -> str:
    return ref.partition(":")[0]


def ids(refs: Iterable[str], kind: str) -> list[int]:
    split = (ref.partition(":") for ref in refs)
    return sorted(int(id_) for its, _colon, id_ in split if its == kind and id_.isdecimal())


def refs_to(kind: str, row_ids: Iterable[int | None]) -> set[str]:
    return {f"{kind}:{row_id}" for row_id in row_ids if row_id}


def batches(values: Iterable[T]) -> Iterator[Sequence[T]]:
    """A statement takes only so many parameters."""
    listed = list(values)
    return (listed[start : start + _AT_ONCE] for start in range(0, len(listed), _AT_ONCE))


def having(tx: Tx, column: Column[Any], values: Iterable[object], *wanted: str) -> list[Row]:
    """The rows whose `column` is one of `values`: whole, or the `wanted` columns."""
    table = column.table
    query = select(*(table.c[name] for name in wanted)) if wanted else select(table)
    return [row for some in batches(values) for row in tx.rows(query.where(column.in_(some)))]


def rows_of(tx: Tx, refs: Iterable[str], kind: str, *wanted: str) -> list[Row]:
    return having(tx, BY_KIND[kind].table.c.id, ids(refs, kind), *wanted)


def texts(tx: Tx, kind: str, *where: ColumnElement[bool]) -> Iterator[tuple[str, str]]:
    """The reference and the folded text of each row, read from the table and not the index."""
    holder = BY_KIND[kind]
    if holder.searched is False or not holder.columns:
        return
    query = select(*(holder.table.c[name] for name in ("id", *holder.columns.split())))
    if not isinstance(holder.searched, bool):
        query = query.where(holder.searched)
    prefix = "file" if kind == "content" else kind
    with tx.connection.execute(query.where(*where)) as found:
        for row_id, *values in chain.from_iterable(found.partitions(50)):
            text = _NOBODYS.sub("", words.within([*map(without_reasoning, values)]))
            yield f"{prefix}:{row_id}", words.fold(text)


def without_reasoning(data: Any) -> Any:
    """Return a step's data without the model's reasoning, which every forgetting removes."""
    if isinstance(data, dict) and "reasoning" in data:
        return {name: value for name, value in data.items() if name != "reasoning"} or None
    return data


def texts_of(tx: Tx, refs: Collection[str]) -> Iterator[tuple[str, str]]:
    for kind, holder in BY_KIND.items():
        for some in batches(ids(refs, kind)):
            yield from texts(tx, kind, holder.table.c.id.in_(some))


def is_own(ref: str) -> bool:
    holder = BY_KIND.get(kind_of(ref))
    return bool(holder and holder.own)
