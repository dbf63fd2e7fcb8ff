"""Memory as Markdown files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import select

from bot.memory import display
from bot.memory.display import label
from bot.memory.kinds import EntryState, Kind, Lifetime, Progress, Trust
from config.core import Tx
from config.errors import UserError
from config.i18n import _, day
from config.tables.memory import JournalRow, MemoryRow, journal, memories, mentions
from guard.text import literal

_FOLDER = "memory"
_SIGNATURE = "<!-- Written by ivy memory export, which overwrites it. -->"
_OWN_NAME = re.compile(r"(MEMORY|ERRORS|DECISIONS|\d{4}-\d\d-\d\d)\.md")
_FILES = {Kind.ANTIPATTERN: "ERRORS.md", Kind.DECISION: "DECISIONS.md"}

NOTE = re.compile(r"<!-- ivy (.*) -->")
"""After an item, its `Stamp`; after one of its details, the name of the column."""


class Stamp(BaseModel):
    """What an import needs to take an entry back as it was, in whichever language."""

    kind: Kind
    trust: Trust
    at: AwareDatetime
    lifetime: Lifetime | None = None
    severity: int = Field(1, ge=0, le=100)
    progress: Progress | None = None
    field: str | None = None
    about: tuple[str, ...] = ()

    def __str__(self) -> str:
        fields = self.model_dump_json(exclude_defaults=True)
        return "<!-- ivy {} -->".format(fields.replace(">", r"\u003e").replace("--", r"-\u002d"))


def write(tx: Tx) -> Path:
    """Write the export afresh, and return its folder."""
    folder, files = tx.home.path / _FOLDER, _files(tx)
    if taken := [name for name in files if _is_foreign(folder / name)]:
        text = _("I did not write {path}, so I will not overwrite it. Move it and export again.")
        raise UserError(text.format(path=folder / taken[0]))
    _replace(tx, files)
    return folder


def refresh(tx: Tx) -> None:
    """If there is an export, write it afresh, leaving no file of what memory no longer holds."""
    folder = tx.home.path / _FOLDER
    if _own_files(folder):
        files = _files(tx)
        _replace(tx, {name: files[name] for name in files if not _is_foreign(folder / name)})


def _replace(tx: Tx, files: dict[str, str]) -> None:
    folder = tx.home.path / _FOLDER
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        for path in _own_files(folder):
            if path.name not in files:
                path.unlink()
        for name, text in files.items():
            if not (path := folder / name).exists() or path.read_bytes() != text.encode():
                tx.home.write(f"{_FOLDER}/{name}", text)
    except OSError as error:
        text = _("I cannot write the export to {path}: {cause}.")
        raise UserError(text.format(path=folder, cause=error.strerror)) from error


def _own_files(folder: Path) -> list[Path]:
    named = (path for path in folder.glob("*.md") if _OWN_NAME.fullmatch(path.name))
    return [path for path in named if not _is_foreign(path)]


def _is_foreign(path: Path) -> bool:
    if not path.is_file():
        return path.exists()
    with path.open("rb") as file:
        return _SIGNATURE.encode() not in file.readline()


def _files(tx: Tx) -> dict[str, str]:
    # Three queries for everything: forgetting holds the write lock while this runs.
    of_kind, replaced, names = defaultdict(list), defaultdict(list), defaultdict(list)
    for row in tx.rows(select(memories).order_by(memories.c.id)):
        if row.state == EntryState.ACTIVE:
            of_kind[row.kind].append(row)
        elif row.state == EntryState.SUPERSEDED and row.replaced_by:
            replaced[row.replaced_by].append(row)
    for mention in tx.rows(select(mentions).order_by(mentions.c.id)):
        names[mention.memory_id].append(mention.name)

    files: dict[str, list[str]] = {name: [] for name in ("MEMORY.md", *_FILES.values())}
    for kind in sorted(Kind, key=lambda kind: kind is not Kind.RULE):
        if of_kind[kind] or kind in _FILES:
            lines = files[_FILES.get(kind, "MEMORY.md")]
            lines += ["", f"# {display.heading(kind)}", ""]
            for entry in of_kind[kind]:
                lines += _entry(tx, entry, names[entry.id])
                lines += _chain(tx, entry, replaced)
    for line in tx.rows(select(journal).order_by(journal.c.at, journal.c.id)):
        date = tx.local(line.at).date()
        files.setdefault(f"{date}.md", ["", f"# {day(date)}", ""]).extend(_log_line(tx, line))
    return {name: "\n".join([_SIGNATURE, *lines, ""]) for name, lines in files.items()}


def _entry(tx: Tx, entry: MemoryRow, names: Sequence[str]) -> Iterator[str]:
    stamp = Stamp.model_validate({**entry._asdict(), "at": entry.created_at, "about": names})
    yield f"- {_inert(entry.text)} {stamp}"
    notes = [
        f"#{entry.id}",
        *map(label, filter(None, (entry.progress, entry.lifetime, entry.trust))),
        day(tx.local(entry.created_at).date()),
        entry.times > 1 and f"{entry.times}×",
        entry.kind == Kind.ANTIPATTERN and f"{_('Severity')} {entry.severity}",
        entry.field,
        *names,
    ]
    yield f"  - {_inert(', '.join(note for note in notes if note))}"
    for column, name, text in display.details(entry):
        yield f"  - {name}: {_inert(text)} <!-- ivy {column} -->"


def _chain(tx: Tx, entry: MemoryRow, replaced: dict[int, list[MemoryRow]]) -> Iterator[str]:
    waiting = [*replaced[entry.id]]
    while waiting:
        older = waiting.pop()
        waiting += replaced[older.id]
        text = _("#{id} ({trust}), replaced by #{newer} on {day}: {text}").format(
            id=older.id,
            trust=label(older.trust),
            newer=older.replaced_by,
            day=day(tx.local(older.changed_at).date()),
            text=_inert(older.text),
        )
        reasons = (f"{name}: {_inert(detail)}" for _column, name, detail in display.details(older))
        yield f"  - {' · '.join([text, *reasons])}"


def _log_line(tx: Tx, line: JournalRow) -> Iterator[str]:
    trust = Trust.OUTSIDE if line.outside else Trust.INFERRED
    stamp = Stamp(kind=Kind.EPISODE, trust=trust, at=line.at, progress=line.progress)
    yield f"- {_inert(line.text)} {stamp}"
    used = (f"#{entry_id}" for entry_id in line.used or ())
    notes = ", ".join([f"{tx.local(line.at):%H:%M}", display.log_labels(line), *used])
    yield f"  - {_inert(notes)}"


def _inert(text: str) -> str:
    """Escape HTML too, by which an entry could load an image or forge its stamp."""
    return re.sub(r"\\.|<", lambda found: r"\<" if found[0] == "<" else found[0], literal(text))
