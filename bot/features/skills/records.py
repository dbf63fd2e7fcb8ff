"""The records of skills and of missing abilities."""

from bot.agent.record import Record
from bot.memory.forgetting.card_items import dated
from config.i18n import _
from config.tables.skills import gaps, skill_files, skill_versions, skills

RECORDS = (
    Record(
        "gap",
        gaps,
        "text",
        "agent skill",
        noun=lambda: _("Missing ability"),
        line=lambda tx, row, excerpt: dated(tx, _("Missing ability"), row.at, excerpt(row.text)),
        own=True,
        expired=lambda tx, cutoff: gaps.c.at < cutoff,
    ),
    Record("skill", skills, plain="name earlier seen", noun=lambda: _("Skill"), known_by="name"),
    Record(
        "skill_version",
        skill_versions,
        plain="name hash description",
        noun=lambda: _("Version of a skill"),
        known_by="name",
    ),
    Record("skill_file", skill_files, plain="path content"),
)
