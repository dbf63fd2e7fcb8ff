"""The records of urgency rules, follow-ups and the events last seen."""

from bot.agent.record import Record
from bot.features.alerts import followups, urgency
from config.i18n import _
from config.tables import heartbeat
from guard.text import literal

RECORDS = (
    Record(
        "followup",
        heartbeat.followups,
        "who subject thread",
        "state",
        noun=lambda: _("Follow-up"),
        known_by="who subject",
        line=lambda tx, row, excerpt: _("Follow-up: {text}").format(text=followups.whose(row)),
        own=True,
        expired=lambda tx, cutoff: heartbeat.followups.c.settled_at < cutoff,
    ),
    Record(
        "urgency_rule",
        heartbeat.urgency_rules,
        "sender words about",
        noun=lambda: _("Rule on what is urgent"),
        known_by="sender words about",
        line=lambda tx, row, excerpt: f"🔔 {urgency.describe(row)}",
        own=True,
    ),
    Record(
        "seen_event",
        heartbeat.seen_events,
        "title organizer",
        "source key",
        line=lambda tx, row, excerpt: _("My note of an event: {text}").format(
            text=literal(row.title)
        ),
        outside=lambda row: True,
        blank={"title": "", "organizer": ""},
    ),
)
