"""Skills, and the abilities that are missing."""

from datetime import datetime
from typing import Any

from config.tables.base import Col, Row, column, link, table


class SkillVersionRow(Row):
    """Exactly the content that was scanned. It never changes."""

    at: Col[datetime]
    name: Col[str] = column(index=True)
    hash: Col[str]
    description: Col[str]
    score: Col[int]
    accepted: Col[bool] = column(default=False)


skill_versions = table("skill_versions", SkillVersionRow)


class SkillFileRow(Row):
    version_id: Col[int] = link("skill_versions")
    path: Col[str]
    content: Col[bytes]
    executable: Col[bool]


skill_files = table("skill_files", SkillFileRow)


class SkillRow(Row):
    name: Col[str] = column(unique=True)
    version_id: Col[int | None] = link(
        "skill_versions"
    )  # The one in use. None: removed, or not accepted yet.
    earlier: Col[Any]  # The ids of the versions to roll back to, oldest first.
    seen: Col[str | None]  # The hash of its folder when that was last dealt with.
    approval_id: Col[int | None]  # Its latest card.


skills = table("skills", SkillRow)


class GapRow(Row):
    at: Col[datetime]
    agent: Col[str | None]  # Whose job keeps coming. None: a missing ability.
    text: Col[str]
    outside: Col[bool]
    times: Col[int]
    offered_at: Col[datetime | None]
    task_id: Col[int | None]  # Its latest build.
    skill: Col[str | None]  # What came of that.


gaps = table("gaps", GapRow)
