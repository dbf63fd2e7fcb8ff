"""Skills, and the abilities that are missing."""

from sqlalchemy import JSON, Boolean, Column, Integer, LargeBinary, Text

from config.tables.base import Instant, link, required, table

# Exactly the content that was scanned. It never changes.
skill_versions = table(
    "skill_versions",
    required("at", Instant),
    required("name", Text, index=True),
    required("hash", Text),
    required("description", Text),
    required("score", Integer),
    required("accepted", Boolean, default=False),
)

skill_files = table(
    "skill_files",
    link("version_id", "skill_versions", nullable=False),
    required("path", Text),
    required("content", LargeBinary),
    required("executable", Boolean),
)

skills = table(
    "skills",
    required("name", Text, unique=True),
    link("version_id", "skill_versions"),  # The one in use. None: removed, or not accepted yet.
    required("earlier", JSON),  # The ids of the versions to roll back to, oldest first.
    Column("seen", Text),  # The hash of its folder when that was last dealt with.
    Column("approval_id", Integer),  # Its latest card.
)

gaps = table(
    "gaps",
    required("at", Instant),
    Column("agent", Text),  # Whose job keeps coming. None: a missing ability.
    required("text", Text),
    required("outside", Boolean),
    required("times", Integer),
    Column("offered_at", Instant),
    Column("task_id", Integer),  # Its latest build.
    Column("skill", Text),  # What came of that.
)
