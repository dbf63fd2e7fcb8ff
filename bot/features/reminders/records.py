"""The records of reminders."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Column, MetaData, Text

from bot.agent.record import Comparison, LiveDatabase, Record
from bot.features.reminders import reminders
from bot.features.reminders.reminders import ReminderState
from bot.scheduler import notation, rule_wording
from bot.scheduler.schedule import Recurring
from config.core import Tx
from config.i18n import _, moment
from config.tables import CommitmentRow, commitments, firings
from guard.text import literal

_EXCERPT = 100


def _compare(tx: Tx, live: LiveDatabase) -> Comparison:
    def line(row: CommitmentRow) -> str:
        when = moment(tx.local(row.due_at))
        if rule := getattr(row, "rule", None):
            when = rule_wording.describe(Recurring(rule))
        elif cron := getattr(row, "cron", None):
            when = rule_wording.describe(notation.from_cron(cron))
        return f"{row.text[:_EXCERPT]} – {when}"

    # The live database may not have been migrated yet.
    table = commitments.to_metadata(MetaData())
    table.append_column(Column("cron", Text))
    now = [*map(line, live.rows(table, "*", table.c.state == ReminderState.SCHEDULED))]
    then = [
        line(row)
        for row in reminders.upcoming(tx)
        if row.due_at > tx.now or reminders.following(tx, row, tx.now)
    ]
    return Comparison(now, then, _("Reminders that vanish:"), _("Reminders that come back:"))


def _skip_overdue(tx: Tx, made_at: datetime) -> Iterator[str]:
    for row in reminders.upcoming(tx, until=tx.now):
        text = f"{literal(row.text[:_EXCERPT])} – {moment(tx.local(row.due_at))}"
        yield _("Reminder: {text}").format(text=text)
        reminders.advance(tx, row)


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
        by_owner=~commitments.c.outside,
        may_differ=True,
        compare=_compare,
        on_restore=_skip_overdue,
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
