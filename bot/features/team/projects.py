"""Continuing a folder of the workspace: which files go to a task, and how the work comes back."""

import asyncio
import difflib
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from sqlalchemy import select

from bot.agent import workspace
from bot.agent.cards import board, changes
from bot.features.team import folder, git, sandbox, tasks
from bot.features.team.folder import digest
from bot.features.team.git import Git
from bot.features.team.inputs import InputFile
from bot.features.team.tasks import TaskState
from bot.features.team.writes import AddToProject, ChangeProject, FileChange
from config.core import Core, Tx
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings
from config.tables.team import TaskFileRow, TaskRow, task_files
from config.text import decoded, is_binary, searchable, storable
from guard import secrets
from guard.payloads import Kind, fingerprint
from guard.text import literal, verbatim

DRAFT = ".ivy-draft"
"""In a project: what is being written, until it is whole."""

_PRIVATE = re.compile(
    r"""(?:^|/) (?:
        \.env(?!\.(?:example|sample|template)$)(?:rc|\.[^/]*)? | [^/]+\.(?:env|pem|key|p12|pfx|kdbx)
      | \.(?:ssh|aws|gnupg|netrc|npmrc|pypirc|pgpass|git-credentials|ivy-draft)
      | id_(?:rsa|dsa|ecdsa|ed25519) | (?:credentials|secrets?)\.(?:json|ya?ml|toml|ini|txt)
    ) (?:$|/)""",
    re.VERBOSE | re.IGNORECASE,
)
_MOST_LISTED = 30
_LONGEST_DIFF = 2500
_LARGEST_TO_COMPARE = 100_000  # Comparing can take quadratic time, and a transaction is open.


def locate(home: Home, name: str) -> Path:
    """Return a project's folder. It may be wherever a note may be, but not the workspace."""
    if not PurePosixPath(name).parts:
        raise UserError(_("Name a folder inside the workspace, such as tools/backup."))
    root = workspace.writable(home, f"{name}/note.md").parent
    above = root.parents[: len(PurePosixPath(name).parts) - 1]
    if any(each.is_file() for each in (root, *above)):
        raise UserError(_("Name a folder inside the workspace, such as tools/backup."))
    own = root / ".git"
    if own.is_symlink() or own.is_file() or any((each / ".git").exists() for each in above):
        raise UserError(_("That folder is part of another git repository. Name its top folder."))
    return root


def is_left_out(path: str) -> bool:
    return sandbox.is_ignored(path) or bool(_PRIVATE.search(path))


def files_in(root: Path, settings: Settings) -> list[InputFile]:
    found, room = [], folder.MOST_MB * 10**6
    for count, name in enumerate(_given_names(root), 1):
        room -= (status := (root / name).stat()).st_size
        if room < 0 or count > folder.MOST_FILES:
            text = _(
                "A project holds at most {files} files and {size} MB. List more in .gitignore."
            )
            raise UserError(text.format(files=folder.MOST_FILES, size=folder.MOST_MB))
        content = (root / name).read_bytes()
        if not secrets.holds_secret(searchable(content), settings):
            found.append(InputFile(name, content, executable=bool(status.st_mode & 0o100)))
    return found


def _given_names(root: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        own = root / ".git"
        repository = Git(own) if own.is_dir() else Git(Path(scratch)).init()
        if not root.exists():
            return []
        ignored = (f"--exclude={name}" for name in sandbox.IGNORED)
        listing = repository(
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
            *ignored,
            looking_at=root,
        )
    return [name for name in sorted(set(git.names(listing))) if _is_given(root, name)]


def _is_given(root: Path, name: str) -> bool:
    try:
        plain = folder.checked(name) == name
    except UserError:
        return False
    path = root / name
    return plain and not is_left_out(name) and path.is_file() and path.resolve() == path


@dataclass(frozen=True)
class Project:
    name: str
    files: Sequence[InputFile]


async def read(core: Core, name: str) -> Project:
    name = PurePosixPath(name.strip().removeprefix("workspace/")).as_posix()
    try:
        root = locate(core.home, name)
        return Project(name, await asyncio.to_thread(files_in, root, core.settings))
    except OSError as error:
        raise UserError(f"The project cannot be read: {error.strerror}.") from error


def hand_back(tx: Tx, task: TaskRow) -> None:
    """Commit a closed task's work to its project, or ask for a tap to do so."""
    if task.state not in (TaskState.PASSED, TaskState.UNREVIEWED) or not (rows := _work(tx, task)):
        return
    files = tuple(
        FileChange(
            path=row.path,
            before=row.given_hash,
            after=digest(row.content),
            executable=row.executable,
        )
        for row in rows
    )
    commit: dict[str, Any] = {
        "project": task.project,
        "task_id": task.id,
        "stamp": fingerprint([tx.mark("instance"), task.key, task.created_at.isoformat()])[:16],
        "subject": f"#{task.id}: {tasks.headline(task.brief)}",
        "files": files,
    }
    # A hidden file can be a setting that makes an editor or a shell run something.
    harmless = not any(each.before or "/." in f"/{each.path}" for each in files)
    (_add if harmless and task.state == TaskState.PASSED else _ask)(tx, task, rows, commit)


def _work(tx: Tx, task: TaskRow) -> list[TaskFileRow]:
    changed = select(task_files).filter_by(task_id=task.id, changed=True)
    return [
        row
        for row in tx.rows(changed.order_by(task_files.c.path))
        if not is_left_out(row.path) and not _was_only_input(tx, task, row)
    ]


def _was_only_input(tx: Tx, task: TaskRow, row: TaskFileRow) -> bool:
    given_apart = row.given_hash and row.path.startswith("input/")
    return bool(given_apart and not (tx.home.workspace / f"{task.project}/{row.path}").exists())


def _add(tx: Tx, task: TaskRow, rows: Sequence[TaskFileRow], commit: dict[str, Any]) -> None:
    title = _("📁 Task #{id} is committed to {project}.")
    write = AddToProject(
        title=title.format(id=task.id, project=literal(commit["project"])), **commit
    )
    reverse = {
        "stamp": f"undo-{write.stamp}",
        "subject": f"Undo {write.subject}",
        "files": tuple(FileChange(path=f.path, before=f.after, after=None) for f in write.files),
    }
    changes.begin(
        tx,
        f"task:{task.id}:project",
        write,
        done=f"{write.title}\n{_summary(tx, task, rows)}",
        undo=write.model_copy(update=reverse),
        channel=None,
        source=f"task:{task.id}",
        outside=task.outside,
    )


def _ask(tx: Tx, task: TaskRow, rows: Sequence[TaskFileRow], commit: dict[str, Any]) -> None:
    shown = ""
    for line in _diff(tx, task, rows):
        if len(shown := f"{shown}{line}\n") > _LONGEST_DIFF:
            break
    blocks = [
        _("Nobody has reviewed this work.") if task.state == TaskState.UNREVIEWED else "",
        _summary(tx, task, rows),
        verbatim(shown[:_LONGEST_DIFF].rstrip()) if shown else "",
    ]
    if len(shown) > _LONGEST_DIFF:
        blocks.append(_("This is only the start. The task's attachment holds the files in full."))
    write = ChangeProject(
        title=_("📁 Commit task #{id} to {project}?").format(
            id=task.id, project=literal(commit["project"])
        ),
        details="\n\n".join(filter(None, blocks)),
        verb=_("Commit"),
        **commit,
    )
    key = f"task:{task.id}:project"
    approval = board.propose(tx, key, write, source=f"task:{task.id}", outside=task.outside)
    board.show(tx, key, approval, task.channel, kind=Kind.RESULT)


def _summary(tx: Tx, task: TaskRow, rows: Sequence[TaskFileRow]) -> str:
    kept = [row for row in rows if row.content is not None]
    groups = {
        # All of them, as no attachment shows a deletion.
        _("Deleted: {files}"): [literal(row.path) for row in rows if row.content is None],
        _("Changed: {files}"): _first([literal(row.path) for row in kept if row.given_hash]),
        _("New: {files}"): _first([literal(row.path) for row in kept if not row.given_hash]),
    }
    lines = [text.format(files=", ".join(names)) for text, names in groups.items() if names]
    if any(not row.given_hash for row in kept) and folder.get(tx, task, ".gitignore"):
        lines.append(_("New files that .gitignore names stay out."))
    return "\n".join(lines)


def _first(names: list[str]) -> list[str]:
    more = len(names) - _MOST_LISTED
    return names if more <= 0 else [*names[:_MOST_LISTED], f"… (+{more})"]


def _diff(tx: Tx, task: TaskRow, rows: Sequence[TaskFileRow]) -> Iterator[str]:
    for row in sorted(rows, key=lambda row: not row.given_hash):
        if row.content is None:
            continue
        yield f"=== {row.path}"
        before = _original(tx, task, row)
        if len(row.content) > _LARGEST_TO_COMPARE or is_binary(row.content):
            yield _("({size} bytes, in the task's attachment)").format(size=len(row.content))
            continue
        if row.given_hash and before is None:
            yield _("(replaces the whole file)")
        old, new = (storable(decoded(side)) for side in (before or b"", row.content))
        lines = difflib.unified_diff(old.split("\n"), new.split("\n"), n=2, lineterm="")
        yield from islice(lines, 2, None)  # Without the two lines that name the files.


def _original(tx: Tx, task: TaskRow, row: TaskFileRow) -> bytes | None:
    """Return the file as it was given, or None if it has changed or is on another machine."""
    with suppress(OSError, UserError):
        path = workspace.locate(tx.home, f"{task.project}/{row.path}")
        if path.is_file() and path.stat().st_size <= _LARGEST_TO_COMPARE:
            return content if digest(content := path.read_bytes()) == row.given_hash else None
    return None
