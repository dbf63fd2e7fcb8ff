"""The records of reminders."""

from bot.agent.record import Record
from config.i18n import _
from config.tables import commitments, firings
from guard.text import literal

RECORDS = (
    Record(
        "commitment",
        commitments,
        "text",
        "key kind rule zone state",
        noun=lambda: _("Reminder"),
        own=True,
        dictated=True,
        rewordable=True,
        may_differ=True,
    ),
    Record(
        "earlier_wording",
        commitments,
        "previous",
        line=lambda tx, row, excerpt: _("The earlier wording of the reminder: {text}").format(
            text=literal(row.text)
        ),
        part_of=commitments.c.id,
        blank={"previous": None, "version": commitments.c.version + 1},  # No more Undo.
    ),
    Record(
        "firing",
        firings,
        "",
        "state",
        noun=lambda: _("Reminder due"),
        part_of=firings.c.commitment_id,
    ),
)
