"""Pages now read differently, so a watch takes a new baseline instead of reporting that as news."""

from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.execute("UPDATE watches SET read_at = NULL WHERE kind = 'page'")
