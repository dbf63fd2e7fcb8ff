"""Indexes for two questions that every turn asks, so that years of use do not slow it."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_index(
        "ix_memories_kind_state_confirmed_at", "memories", ["kind", "state", "confirmed_at"]
    )
    op.create_index("ix_todos_state_done_at", "todos", ["state", "done_at"])
