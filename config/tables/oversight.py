"""What the owner has put into quarantine."""

from datetime import datetime

from config.tables.base import Col, Row, column, table


class QuarantineRow(Row):
    at: Col[datetime]
    subject: Col[str] = column(unique=True)  # `agent:NAME`, `skill:NAME` or `server:NAME`.
    task_id: Col[int]  # The finding. No foreign key: a quarantine outlives it.


quarantines = table("quarantines", QuarantineRow)
