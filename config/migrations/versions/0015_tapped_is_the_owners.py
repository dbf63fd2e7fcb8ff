"""No address is trusted for having stood in outside text, and what was tapped is the owner's."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.drop_table("links")  # It held hashes only.
    # Until now an item was marked only if the owner had tapped for it.
    op.execute(
        sa.table("night_items", sa.column("outside", sa.Boolean)).update().values(outside=False)
    )
