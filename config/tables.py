"""Every table. A change here needs a migration in `config/migrations/versions`.

Text lives in few places (inbox, messages, outbox, parts, files, attachments, approvals,
commitments) and everything else points to it, so that it can be deleted with what derives from it.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.schema import SchemaItem


class Instant(TypeDecorator[datetime]):
    """An aware time, stored as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _table(name: str, *items: SchemaItem) -> Table:
    # Ids stand in buttons and outbox keys, so a deleted row's id must never come back.
    key = Column("id", Integer, primary_key=True)
    return Table(name, metadata, key, *items, sqlite_autoincrement=True)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _link(name: str, table: str, *, nullable: bool = True) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id"), nullable=nullable, index=True)


# Single values: the instance's id, the pairing code's hash, when a channel last listened.
marks = Table("marks", metadata, Column("name", Text, primary_key=True), _required("value", Text))

# Which row was made from which, as references such as `commitment:3`.
sources = Table(
    "sources",
    metadata,
    Column("derived", Text, primary_key=True),
    Column("source", Text, primary_key=True, index=True),
)

audit = _table(
    "audit",
    _required("at", Instant, index=True),
    _required("actor", Text),
    _required("event", Text),
    _required("subject", Text, index=True),
    Column("reason", Text),
)

runs = _table(
    "runs",
    _required("agent", Text),
    Column("channel", Text),
    _required("tier", Text),
    _required("background", Boolean),
    _required("attempts", Integer, default=0),
    _link("job_id", "jobs"),
    _required("started_at", Instant),
    Column("ended_at", Instant, index=True),
    Column("outcome", Text),
)

inbox = _table(
    "inbox",
    _required("channel", Text),
    _required("external_id", Text),
    Column("sender", Text),
    Column("platform_id", Text, index=True),  # What edits and quotes refer to.
    _required("kind", Text),
    _required("text", Text),
    _required("outside", Boolean, default=False),
    _link("edit_of", "inbox"),
    Column("wait_until", Instant),  # For the rest of an album or a split paste.
    Column("quote", Text),
    _link("quoted_id", "outbox"),
    _link("quoted_input_id", "inbox"),
    _required("sent_at", Instant),
    _required("received_at", Instant, index=True),
    _required("state", Text, index=True),
    Column("tier", Text),
    _link("run_id", "runs"),
    UniqueConstraint("channel", "external_id"),
    Index(None, "channel", "received_at"),
)

# The conversation (`in_chat`) and the transcript of every run.
messages = _table(
    "messages",
    _required("at", Instant),
    _required("role", Text),
    _required("text", Text),
    _required("in_chat", Boolean),
    _required("outside", Boolean, default=False),
    Column("data", JSON(none_as_null=True)),
    _link("run_id", "runs"),
    _link("parent_id", "messages"),
    _link("inbox_id", "inbox"),
    _link("outbox_id", "outbox"),
    Index(None, "in_chat", "id"),
)

# The conversation restarts after message `up_to`: with a summary or, after /new, without one.
summaries = _table(
    "summaries",
    _required("at", Instant),
    _required("up_to", Integer, index=True),
    _link("message_id", "messages"),
)

tool_calls = _table(
    "tool_calls",
    _required("at", Instant),
    _link("run_id", "runs", nullable=False),
    _required("key", Text, unique=True),
    _required("tool", Text),
    _required("outcome", Text),
    _link("result_id", "messages"),
)

# Money is in millionths of a dollar. Until a charge is settled it holds the reservation.
charges = _table(
    "charges",
    _required("at", Instant, index=True),
    _link("run_id", "runs"),
    _required("item", Text),
    Column("tier", Text),
    _required("background", Boolean),
    _required("state", Text),
    Column("microdollars", BigInteger),
    _required("tokens_in", Integer),
    _required("tokens_cached", Integer, default=0),
    _required("tokens_out", Integer),
)

approvals = _table(
    "approvals",
    _required("key", Text, unique=True),
    _required("action", Text),
    _required("payload", JSON),
    _required("hash", Text),
    _required("state", Text, index=True),
    _required("outside", Boolean, default=False),
    _required("created_at", Instant),
    _required("expires_at", Instant),
    Column("settled_at", Instant, index=True),
)

outbox = _table(
    "outbox",
    _required("key", Text, unique=True),
    _required("kind", Text),
    _required("action", Text),
    _required("payload", JSON),
    Column("target", Text),
    Column("subject", Text, index=True),
    _required("state", Text),
    Column("reason", Text),
    _required("attempts", Integer, default=0),
    _required("rerouted", Boolean, default=False),
    _required("begun_elsewhere", Boolean, default=False),
    Column("refused_by", JSON(none_as_null=True)),
    Column("content_hash", Text),
    _link("approval_id", "approvals"),
    _link("carrier_id", "outbox"),
    _required("created_at", Instant),
    _required("changed_at", Instant, index=True),
    Column("due_at", Instant, index=True),
    Column("expires_at", Instant),
    Column("admitted_at", Instant, index=True),
    Column("failing_since", Instant),
    Column("settled_at", Instant, index=True),
)

# One network call each: a piece of a split message or, without a body, its file or a write.
parts = _table(
    "parts",
    _link("outbox_id", "outbox", nullable=False),
    Column("body", Text),
    _required("state", Text),
    _required("doubts", Integer, default=0),
    _required("tries", Integer, default=0),
    _link("charge_id", "charges"),
    Column("receipt", Text),
    Column("refusal", JSON(none_as_null=True)),
    Column("external_id", Text, index=True),
)

files = _table(
    "files",
    _required("at", Instant),
    _required("name", Text),
    _required("media_type", Text),
    _required("content", LargeBinary),
    _required("outside", Boolean, default=False),
)

# What came with an input, and what was read from it.
attachments = _table(
    "attachments",
    _link("inbox_id", "inbox", nullable=False),
    _required("name", Text),
    _required("media_type", Text),
    _required("spoken", Boolean),
    Column("locator", Text),
    _required("attempts", Integer, default=0),
    _link("file_id", "files"),
    _link("picture_id", "files"),
    Column("text", Text),
)

# A write to the owner's own things, with its announcement and the write that takes it back.
changes = _table(
    "changes",
    _required("at", Instant, index=True),
    _required("key", Text, unique=True),
    _required("text", Text),
    _required("outside", Boolean),
    Column("undo", JSON(none_as_null=True)),
    Column("channel", Text),
    _required("state", Text),
)

# Hashes of the addresses that may be fetched without a tap.
links = Table("links", metadata, Column("hash", Text, primary_key=True), _required("source", Text))

todos = _table(
    "todos",
    _required("text", Text),
    _required("outside", Boolean),
    _required("state", Text, index=True),
    Column("rank", Integer),  # Only priorities have one.
    _required("created_at", Instant),
    Column("done_at", Instant, index=True),
)

commitments = _table(
    "commitments",
    _required("key", Text, unique=True),
    _required("kind", Text),
    _required("text", Text),
    _required("outside", Boolean, default=False),
    Column("wall_time", DateTime),
    Column("cron", Text),
    _required("zone", Text),
    _required("due_at", Instant),
    Column("moved_from", Instant),  # When this occurrence was first due.
    _required("state", Text),
    _required("version", Integer, default=1),
    Column("previous", JSON(none_as_null=True)),
    _required("created_at", Instant),
    Index(None, "state", "due_at"),
)

firings = _table(
    "firings",
    _link("commitment_id", "commitments", nullable=False),
    _required("due_at", Instant, index=True),
    _required("state", Text),
    Column("settled_at", Instant, index=True),
)

jobs = _table(
    "jobs",
    _required("key", Text, unique=True),
    _required("name", Text),
    _required("arguments", JSON),
    _required("state", Text, index=True),
    _required("attempt", Integer, default=0),
    _required("created_at", Instant),
    Column("ended_at", Instant),
)

invoices = _table(
    "invoices",
    _required("at", Instant),
    _required("key", Text),  # The call or job that last took the file up.
    _link("file_id", "files", nullable=False),
    _required("hash", Text, index=True),
    _required("extension", Text),
    _required("from_inbox", Boolean),
    _required("state", Text, index=True),
    _required("version", Integer, default=0),  # How often the owner has been asked.
    _required("reading", JSON),
    Column("identity", Text, index=True),  # Seller and number, however they are spelled.
    Column("path", Text),
)
