"""Commits a task's work to its project folder. It never touches what the owner has changed.

The files are written first, then the commit, then the index. A repeat after a crash accepts each
file as it was or as it is meant to be, and finds its own commit by the stamp.
"""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bot.agent import folders, workspace
from bot.features.team import projects
from bot.features.team.folder import digest
from bot.features.team.git import Git, Repository
from bot.features.team.sandbox import FileData
from bot.features.team.writes import Commit, FileChange
from config import disk
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.tables.team import task_files
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Write
from guard.text import literal


class ProjectWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, Commit)
        return await folders.attempt(lambda: self._commit(write), refused="refused_project")

    def _commit(self, write: Commit) -> Attempt:
        root = projects.locate(self._core.home, write.project)
        if (work := self._work(write)) is None:
            return Failed("forgotten", _("I no longer have this task's files."), final=True)
        for path in work:
            workspace.locate(self._core.home, f"{write.project}/{path}")
        repository = self._repository(root)
        if repository.is_busy():
            raise UserError(_("git is in the middle of something in that folder. Finish it first."))
        if not repository.has(write.stamp):
            ignored = repository.ignored(root, work)
            files = [each for each in write.files if each.path not in ignored]
            if moved := [each.path for each in files if not _is_expected(root, each, work)]:
                text = _("{files} changed since, so I left the project alone.")
                return Failed("changed_meanwhile", text.format(files=_listed(moved)), final=True)
            stored = _for_git(repository, files, work)
            for each in sorted(files, key=lambda each: each.after is not None):
                _put(root, each.path, work[each.path])
            if stored:
                repository.commit(stored, f"{write.subject}\n\nIvy-Change: {write.stamp}\n")
        repository.stage_as_committed(work)
        return Accepted()

    def _work(self, write: Commit) -> dict[str, FileData | None] | None:
        """Return exactly the contents that the write names, or None if any is gone."""
        work: dict[str, FileData | None] = {}
        with self._core.read() as tx:
            for each in write.files:
                row = tx.find(task_files, task_id=write.task_id, path=each.path)
                content = row.content if row and each.after else None
                if digest(content) != each.after:
                    return None
                work[each.path] = None if content is None else FileData(content, each.executable)
        return work

    def _repository(self, root: Path) -> Repository:
        """Open the repository, or create it in one step with the folder's state committed."""
        draft = root / projects.DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        if not (root / ".git").exists():
            earlier = projects.files_in(root, self._core.settings)
            draft.mkdir(parents=True)
            new = Repository(Git(draft).init())
            if files := {each.path: FileData(each.content, each.executable) for each in earlier}:
                new.commit(files, "The folder as it was\n")
                new.stage_as_committed(files)
            draft.rename(root / ".git")
        return Repository(Git(root / ".git"))


def _is_expected(root: Path, change: FileChange, work: Mapping[str, FileData | None]) -> bool:
    path = root / change.path
    if path.is_file():
        return digest(path.read_bytes()) in (change.before, change.after)
    in_the_way = [each for each in (*path.parents, *path.rglob("*")) if each.is_file()]
    cleared = all(each.relative_to(root).as_posix() in work for each in in_the_way)
    return cleared and None in (change.before, change.after)


def _for_git(
    repository: Repository, files: Sequence[FileChange], work: Mapping[str, FileData | None]
) -> dict[str, FileData | None]:
    """Return what to commit. Raises if the owner's uncommitted changes would go along."""
    committed, staged = repository.committed(), repository.staged()
    contents = repository.contents({path: committed[path] for path in work if path in committed})
    stored, uncommitted = {}, []
    for each in files:
        content, file = contents.get(each.path), work[each.path]
        if content and digest(content.replace(b"\n", b"\r\n")) == each.before != digest(content):
            # git was told to store this file with other line ends than it has on disk.
            content = content.replace(b"\n", b"\r\n")
            file = file and FileData(file.content.replace(b"\r\n", b"\n"), file.executable)
        if staged.get(each.path) != committed.get(each.path):
            uncommitted.append(each.path)
        elif digest(content) == each.before:
            stored[each.path] = file
        elif digest(content) != each.after:
            uncommitted.append(each.path)
    if uncommitted:
        text = _("You have uncommitted changes in {files}. Commit them first; I leave them alone.")
        raise UserError(text.format(files=_listed(uncommitted)))
    return stored


def _listed(paths: Sequence[str]) -> str:
    return ", ".join([*map(literal, paths[:5]), *["…"] * (len(paths) > 5)])


def _put(root: Path, name: str, file: FileData | None) -> None:
    path = root / name
    if file is None:
        if path.is_file():
            path.unlink()
        with suppress(OSError):  # At the first folder that is not empty, the project's at last.
            for parent in path.parents:
                parent.rmdir()
        return
    mode = path.stat().st_mode & 0o666 if path.is_file() else 0o644
    draft = root / projects.DRAFT / "file"
    for each in (draft.parent, path.parent):
        each.mkdir(parents=True, exist_ok=True)
    mode |= (mode & 0o444) >> 2 if file.executable else 0
    with disk.drafted(draft, file.content, mode):
        draft.replace(path)
    draft.parent.rmdir()


WRITERS = {"projects": ProjectWriter}
