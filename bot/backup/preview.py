"""What a restore would undo, as plain text for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator

from sqlalchemy import select

from bot.backup import home_files
from bot.backup.archive import BackupFiles, Listing
from bot.backup.loading import LiveData
from bot.memory.forgetting import catalogue
from config.core import Tx
from config.i18n import _, moment, number, shortened

_MOST_FILES = 100


def describe(tx: Tx, present: LiveData, files: BackupFiles, there: Listing) -> str:
    """Return the preview. `tx` is on the backup's database, and `there` lists the present files."""
    when = moment(tx.local(files.manifest.made_at))
    blocks = [
        *_compared(tx, present),
        _counted(tx, present, files.manifest.instance),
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


def _compared(tx: Tx, present: LiveData) -> Iterator[str]:
    for record in catalogue.records(tx):
        if record.compare:
            live, saved, vanishing, returning = record.compare(tx, present)
            yield _listed(vanishing, _without(live, saved))
            yield _listed(returning, _without(saved, live))


def _counted(tx: Tx, present: LiveData, instance: str | None) -> str:
    lines = []
    for record in catalogue.records(tx):
        if record.plural:
            saved = tx.rows(select(record.table.c.id)) if present.instance == instance else ()
            vanishing = {*present.rows(record.table, "id")} - {*saved}
            if record.unfinished is not None:
                vanishing.update(present.rows(record.table, "id", record.unfinished))
            if vanishing:
                lines.append(f"{record.plural()}: {number(len(vanishing))}")
    return _listed(_("Other records that vanish:"), lines)


def _files(present: LiveData, files: BackupFiles, there: Listing) -> Iterator[str]:
    def listed(heading: str, names: Iterable[str]) -> str:
        plain = (name for name in sorted(names) if not name.endswith("/"))
        return _listed(heading, shortened([it for it in plain if it[:5] != "data/"], _MOST_FILES))

    home = present.core.home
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
