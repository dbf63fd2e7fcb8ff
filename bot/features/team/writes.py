"""Writes to a project folder in the workspace. Each is one local git commit."""

from bot.agent.cards.proposal import Described
from guard.payloads import Value


class FileChange(Value):
    """Contents are named by their SHA-256, and stay in the task's folder. None: no such file."""

    path: str
    before: str | None
    after: str | None
    executable: bool = False


class Commit(Described):
    target, repeatable = "projects", True

    project: str
    task_id: int
    stamp: str
    """Goes into the commit message, where a repeat finds it."""
    subject: str
    files: tuple[FileChange, ...]


class AddToProject(Commit):
    """Only new files, or their removal by Undo."""

    action, needs_approval = "add_to_project", False


class ChangeProject(Commit):
    action, needs_approval = "change_project", True
