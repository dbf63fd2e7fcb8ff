"""A task's folder. It lives in SQL, so a file and the step that made it commit together."""

import hashlib
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import cast

from sqlalchemy import func, select

from config.core import Tx
from config.errors import UserError
from config.tables.team import PresentFileRow, TaskRow, task_files

MOST_FILES = 2000
MOST_MB = 15
"""In all. WhatsApp takes no larger file."""


def checked(path: str) -> str:
    """Return the path normalised. Raises UserError unless it is a plain, relative one."""
    parts = PurePosixPath(path.strip()).parts
    plain = all(p.isprintable() and "\\" not in p and len(p.encode()) <= 200 for p in parts)
    if not (plain and 1 <= len(parts) <= 12) or {"/", "..", ".git"} & {p.lower() for p in parts}:
        raise UserError("Use a plain path inside your folder, such as report.md.")
    return "/".join(parts)


def digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def put(
    tx: Tx,
    task: TaskRow,
    path: str,
    content: bytes | None,
    *,
    executable: bool = False,
    given: bool = False,
) -> None:
    """Write a file or, without content, delete it. What is `given` is input, not work."""
    path = checked(path)
    row = tx.find(task_files, task_id=task.id, path=path)
    new_hash = digest(content)
    given_hash = new_hash if given else row and row.given_hash
    if content is not None and not given:  # What is given was measured as a whole.
        _check_room(tx, task, path, len(content))
    values = {"content": content, "executable": executable, "given_hash": given_hash}
    if row:
        tx.update(task_files, row.id, changed=new_hash != given_hash, **values)
    elif content is not None:
        tx.insert(task_files, task_id=task.id, path=path, changed=not given, **values)


def get(tx: Tx, task: TaskRow, path: str) -> bytes | None:
    row = tx.find(task_files, task_id=task.id, path=checked(path))
    return row.content if row else None


def present(tx: Tx, task: TaskRow) -> Sequence[PresentFileRow]:
    query = select(task_files).filter_by(task_id=task.id).where(task_files.c.content.is_not(None))
    return cast(Sequence[PresentFileRow], tx.rows(query.order_by(task_files.c.path)))


def was_given_files(tx: Tx, task: TaskRow) -> bool:
    given = select(task_files.c.id).filter_by(task_id=task.id)
    return tx.first(given.where(task_files.c.given_hash.is_not(None)).limit(1)) is not None


def made(tx: Tx, task: TaskRow) -> list[PresentFileRow]:
    """Return the files that the specialist has written or changed."""
    return [row for row in present(tx, task) if row.changed]


def _check_room(tx: Tx, task: TaskRow, path: str, size: int) -> None:
    others = (
        task_files.c.task_id == task.id,
        task_files.c.content.is_not(None),
        task_files.c.path != path,
    )
    total = func.coalesce(func.sum(func.length(task_files.c.content)), 0)
    [(count, taken)] = tx.rows(select(func.count(), total).where(*others))
    if count >= MOST_FILES or taken + size > MOST_MB * 10**6:
        raise UserError(f"A task's folder holds at most {MOST_FILES} files and {MOST_MB} MB.")
    above = [parent.as_posix() for parent in PurePosixPath(path).parents]
    below = task_files.c.path.startswith(f"{path}/", autoescape=True)
    if tx.first(select(task_files.c.id).where(*others, task_files.c.path.in_(above) | below)):
        raise UserError("A file and a folder cannot have the same name.")
