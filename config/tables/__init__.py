"""Every table. A change here needs a migration in `config/migrations/versions`.

Receipts and audit point to text instead of copying it. A column that does hold text has to be
known to `bot.memory.forgetting`.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Float,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from config.tables import (  # noqa: F401
    heartbeat,
    mcp,
    memory,
    night,
    oversight,
    routines,
    search,
    skills,
    team,
    watching,
)
from config.tables.base import PLANNED, Instant, link, metadata, required, table

# Single values: the instance's id, the pairing code's hash, when a channel last listened.
marks = Table("marks", metadata, Column("name", Text, primary_key=True), required("value", Text))

# Which row was made from which, as references such as `commitment:3`.
sources = Table(
    "sources",
    metadata,
    Column("derived", Text, primary_key=True),
    Column("source", Text, primary_key=True, index=True),
)

audit = table(
    "audit",
    required("at", Instant, index=True),
    required("actor", Text),
    required("event", Text),
    required("subject", Text, index=True),
    Column("reason", Text),
)

runs = table(
    "runs",
    required("agent", Text),
    Column("channel", Text),
    required("tier", Text),
    required("background", Boolean),
    required("attempts", Integer, default=0),
    link("job_id", "jobs"),
    Column("task_id", Integer, index=True),
    Column("allowance", Float),  # Dollars that this run may spend, within the caps.
    required("started_at", Instant),
    Column("ended_at", Instant, index=True),
    Column("outcome", Text),
    Column("handover_id", Integer, index=True),  # No foreign key: it outlives a forgotten handover.
    Column("failing_since", Instant),  # Since when its model has been away.
    Column("retry_at", Instant, info=PLANNED),  # Set while it waits for its model.
)

inbox = table(
    "inbox",
    required("channel", Text),
    required("external_id", Text),
    Column("sender", Text),
    Column("platform_id", Text, index=True),  # What edits and quotes refer to.
    required("kind", Text),
    required("text", Text),
    required("outside", Boolean, default=False),
    link("edit_of", "inbox"),
    Column("wait_until", Instant, info=PLANNED),  # For the rest of an album or a split paste.
    Column("quote", Text),
    link("quoted_id", "outbox"),
    link("quoted_input_id", "inbox"),
    Column("written_at", Instant),  # The original of a forward.
    required("sent_at", Instant),
    required("received_at", Instant, index=True),
    required("state", Text, index=True),
    Column("tier", Text),
    link("run_id", "runs"),
    UniqueConstraint("channel", "external_id"),
    Index(None, "channel", "received_at"),
)

# The conversation (`in_chat`) and the transcript of every run.
messages = table(
    "messages",
    required("at", Instant),
    required("role", Text),
    required("text", Text),
    required("in_chat", Boolean),
    required("outside", Boolean, default=False),
    Column("data", JSON(none_as_null=True)),
    link("run_id", "runs"),
    link("parent_id", "messages"),
    link("inbox_id", "inbox"),
    link("outbox_id", "outbox"),
    Index(None, "in_chat", "id"),
)

# The conversation restarts after message `up_to`: with a summary or, after /new, without one.
summaries = table(
    "summaries",
    required("at", Instant),
    required("up_to", Integer, index=True),
    link("message_id", "messages"),
)

tool_calls = table(
    "tool_calls",
    required("at", Instant),
    link("run_id", "runs", nullable=False),
    required("key", Text, unique=True),
    required("tool", Text),
    required("outcome", Text),
    link("result_id", "messages"),
)

# Money is in millionths of a dollar. Until a charge is settled it holds the reservation.
charges = table(
    "charges",
    required("at", Instant, index=True),
    link("run_id", "runs"),
    required("item", Text),
    Column("tier", Text),
    required("background", Boolean),
    required("state", Text),
    Column("microdollars", BigInteger),
    required("tokens_in", Integer),
    required("tokens_cached", Integer, default=0),
    required("tokens_out", Integer),
)

approvals = table(
    "approvals",
    required("key", Text, unique=True),
    required("action", Text),
    required("payload", JSON),
    required("hash", Text),
    required("state", Text, index=True),
    required("outside", Boolean, default=False),
    required("created_at", Instant),
    required("expires_at", Instant, info=PLANNED),
    Column("settled_at", Instant, index=True),
    Column("reason", Text),  # Markdown: why it is offered, or asked again.
    required("in_doubt", Boolean, default=False),  # An earlier attempt may have gone out.
)

outbox = table(
    "outbox",
    required("key", Text, unique=True),
    required("kind", Text),
    required("action", Text),
    required("payload", JSON),
    Column("target", Text),
    Column("subject", Text, index=True),
    required("state", Text),
    Column("reason", Text),
    required("attempts", Integer, default=0),
    required("rerouted", Boolean, default=False),
    required("begun_elsewhere", Boolean, default=False),
    Column("refused_by", JSON(none_as_null=True)),
    Column("content_hash", Text),
    link("approval_id", "approvals"),
    link("carrier_id", "outbox"),
    required("created_at", Instant),
    required("changed_at", Instant, index=True),
    Column("due_at", Instant, index=True, info=PLANNED),
    Column("expires_at", Instant, info=PLANNED),
    Column("admitted_at", Instant, index=True),
    Column("failing_since", Instant),
    Column("settled_at", Instant, index=True),
)

# One network call each: a piece of a split message or, without a body, its file or a write.
parts = table(
    "parts",
    link("outbox_id", "outbox", nullable=False),
    Column("body", Text),
    required("state", Text),
    required("doubts", Integer, default=0),
    required("tries", Integer, default=0),
    link("charge_id", "charges"),
    Column("receipt", Text),
    Column("refusal", JSON(none_as_null=True)),
    Column("external_id", Text, index=True),
)

files = table(
    "files",
    required("at", Instant),
    required("name", Text),
    required("media_type", Text),
    required("content", LargeBinary),
    required("outside", Boolean, default=False),
)

# What came with an input, and what was read from it.
attachments = table(
    "attachments",
    link("inbox_id", "inbox", nullable=False),
    required("name", Text),
    required("media_type", Text),
    required("spoken", Boolean),
    Column("locator", Text),
    required("attempts", Integer, default=0),
    link("file_id", "files"),
    link("picture_id", "files"),
    Column("text", Text),
)

# A write to the owner's own things, with its announcement and the write that takes it back.
changes = table(
    "changes",
    required("at", Instant, index=True),
    required("key", Text, unique=True),
    required("text", Text),
    required("outside", Boolean),
    Column("undo", JSON(none_as_null=True)),
    Column("channel", Text),
    required("state", Text),
)

todos = table(
    "todos",
    required("text", Text),
    required("outside", Boolean),
    required("state", Text, index=True),
    Column("rank", Integer),  # Only priorities have one.
    required("created_at", Instant),
    Column("done_at", Instant, index=True),
    Index(None, "state", "done_at"),
)

commitments = table(
    "commitments",
    required("key", Text, unique=True),
    required("kind", Text),
    required("text", Text),
    required("outside", Boolean, default=False),
    Column("wall_time", DateTime),
    Column("rule", Text),  # As `schedule.Recurring` holds it, if it repeats.
    required("zone", Text),
    required("due_at", Instant, info=PLANNED),
    Column("moved_from", Instant, info=PLANNED),  # When this occurrence was first due.
    required("state", Text),
    required("version", Integer, default=1),
    Column("previous", JSON(none_as_null=True)),
    required("created_at", Instant),
    Index(None, "state", "due_at"),
)

firings = table(
    "firings",
    link("commitment_id", "commitments", nullable=False),
    required("due_at", Instant, index=True, info=PLANNED),
    required("state", Text),
    Column("settled_at", Instant, index=True),
)

jobs = table(
    "jobs",
    required("key", Text, unique=True),
    required("name", Text),
    required("arguments", JSON),
    required("state", Text, index=True),
    required("attempt", Integer, default=0),
    required("created_at", Instant),
    Column("ended_at", Instant),
)

invoices = table(
    "invoices",
    required("at", Instant),
    required("key", Text),  # The call or job that last took the file up.
    link("file_id", "files", nullable=False),
    required("hash", Text, index=True),
    required("extension", Text),
    required("from_inbox", Boolean),
    required("state", Text, index=True),
    required("version", Integer, default=0),  # How often the owner has been asked.
    required("reading", JSON),
    Column("identity", Text, index=True),  # Seller and number, however they are spelled.
    Column("path", Text),
)
