"""What a restore would undo, as plain text for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator

from sqlalchemy import Column, MetaData, Text, false, select

from bot.backup import home_files
from bot.backup.archive import Listing
from bot.backup.backup_files import BackupFiles
from bot.backup.present import Present
from bot.features.reminders import reminders
from bot.features.reminders.reminders import Status
from bot.scheduler import notation, rule_wording
from bot.scheduler.schedule import Recurring
from config import tables
from config.core import Row, Tx
from config.i18n import _, moment, number, shortened

_MOST_FILES = 100
_EXCERPT = 100


def describe(tx: Tx, present: Present, files: BackupFiles, there: Listing) -> str:
    """`tx` is on the backup's database, and `there` lists the present files."""
    when = moment(tx.local(files.manifest.made_at))
    blocks = [
        *_reminders(tx, present),
        *_todos(tx, present),
        _records(tx, present, files.manifest.instance),
        *_files(present, files, there),
    ]
    if not present.is_readable:
        unknown = _(
            "I cannot read the present database, so I cannot tell what vanishes with it, "
            "and what was spent since the backup may no longer count."
        )
        blocks.insert(0, unknown)
    nothing = _("No reminder, to-do, file or setting changes.")
    lead = _("Going back to the backup of {when} undoes what has happened since.")
    return "\n\n".join([lead.format(when=when), *([*filter(None, blocks)] or [nothing])])


def _reminders(tx: Tx, present: Present) -> Iterator[str]:
    def line(row: Row) -> str:
        when = moment(tx.local(row.due_at))
        if rule := getattr(row, "rule", None):
            when = rule_wording.describe(Recurring(rule))
        elif cron := getattr(row, "cron", None):
            when = rule_wording.describe(notation.from_cron(cron))
        return f"{row.text[:_EXCERPT]} – {when}"

    # The present database may not have been migrated yet.
    table = tables.commitments.to_metadata(MetaData())
    table.append_column(Column("cron", Text))
    now = [*map(line, present.rows(table, "*", table.c.state == Status.SCHEDULED))]
    then = [
        line(row)
        for row in reminders.upcoming(tx)
        if row.due_at > tx.now or reminders.following(tx, row, tx.now)
    ]
    yield _listed(_("Reminders that vanish:"), _without(now, then))
    yield _listed(_("Reminders that come back:"), _without(then, now))


def _todos(tx: Tx, present: Present) -> Iterator[str]:
    is_open = tables.todos.c.state == "open"
    now = [row.text[:_EXCERPT] for row in present.rows(tables.todos, "text", is_open)]
    then = [row.text[:_EXCERPT] for row in tx.rows(select(tables.todos).where(is_open))]
    yield _listed(_("To-dos that vanish:"), _without(now, then))
    yield _listed(_("To-dos that come back:"), _without(then, now))


def _records(tx: Tx, present: Present, instance: str | None) -> str:
    kinds = (
        (_("Your messages"), tables.inbox, false()),
        (_("Entries of memory"), tables.memory.memories, false()),
        (_("Stored files"), tables.files, false()),
        (_("Cards"), tables.approvals, tables.approvals.c.settled_at.is_(None)),
        (_("Tasks"), tables.team.tasks, tables.team.tasks.c.ended_at.is_(None)),
        (_("Follow-ups"), tables.heartbeat.followups, false()),
        (_("Urgency rules"), tables.heartbeat.urgency_rules, false()),
        (_("Items for the night"), tables.night.night_items, false()),
        (_("Records of invoices"), tables.invoices, false()),
        (_("Watched pages and topics"), tables.watching.watches, false()),
    )
    lines = []
    for label, table, set_aside in kinds:
        then = tx.rows(select(table.c.id)) if present.instance == instance else ()
        newer = {*present.rows(table, "id")} - {*then}
        if count := len(newer.union(present.rows(table, "id", set_aside))):
            lines.append(f"{label}: {number(count)}")
    return _listed(_("Other records that vanish:"), lines)


def _files(present: Present, files: BackupFiles, there: Listing) -> Iterator[str]:
    def listed(heading: str, names: Iterable[str]) -> str:
        plain = (name for name in sorted(names) if not name.endswith("/"))
        return _listed(heading, shortened([it for it in plain if it[:5] != "data/"], _MOST_FILES))

    home = present.place.home
    changes, existing = home_files.changes(home, files.manifest, there), there.home_files.keys()
    yield listed(_("Files that change:"), existing & changes.written)
    yield listed(_("Files that come back:"), set(changes.written) - existing)
    yield listed(_("Files that are removed:"), changes.removed)
    yield listed(_("Settings that change:"), home_files.changed_settings(home, files.home.path))


def _without(lines: list[str], others: list[str]) -> list[str]:
    return [*(Counter(lines) - Counter(others)).elements()]


def _listed(heading: str, lines: list[str]) -> str:
    # A text may be somebody else's, and must send the terminal no escape codes.
    printable = ("".join(filter(str.isprintable, " ".join(line.split()))) for line in lines)
    return "\n  ".join([heading, *printable]) if lines else ""
