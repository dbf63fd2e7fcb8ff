"""Which folders of the workspace can be projects, and which of their files a task is given."""

import re
import tempfile
from pathlib import Path, PurePosixPath

from bot.agent import workspace
from bot.features.team import folder, git, sandbox
from bot.features.team.git import Git
from bot.features.team.inputs import InputFile
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings
from config.text import searchable
from guard import secrets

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


def read(root: Path, settings: Settings) -> list[InputFile]:
    found, room = [], folder.MOST_MB * 10**6
    for count, name in enumerate(_names(root), 1):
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


def _names(root: Path) -> list[str]:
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
