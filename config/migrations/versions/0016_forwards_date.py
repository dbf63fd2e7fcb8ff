"""A forwarded message keeps the date of its original."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("inbox", sa.Column("written_at", sa.DateTime))
