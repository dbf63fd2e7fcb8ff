"""The workspace folder: which paths lie in it, and which of them a model may write."""

import os
import re
import unicodedata
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from bot.readers.plain import as_saved
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.text import is_binary

TEXT_TYPES = (".txt", ".md", ".csv", ".json")
MOST_MB = 20
LARGEST_TO_REPLACE = 10**6
MOST_SEARCHED = 20_000

# Blank though printable, reserved on other systems, or easy to overlook at a name's edge.
_MISLEADING = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\ufe00-\ufe0f\U000e0100-\U000e01ef"
    r'\\:*?"<>|]|^[ ~-]|[ .]$|  '
)
_FORMULA_START = re.compile(r'(?:^|(?<=[,;\t]))[ "\ufeff]*(?=[=+@＝＋－＠-])')
_SIGNED_NUMBER = re.compile(r'[-+](?:\d[\d.,]*)?"?(?:[,;\t\r\n]|$)')
_CALL = re.compile(r"\w\(|\|")


def locate(home: Home, name: str) -> Path:
    """The path, if it lies in the workspace and no part of it is a symbolic link."""
    relative, path = PurePosixPath(name), home.workspace.resolve()
    if relative.is_absolute() or ".." in relative.parts or "\0" in name:
        raise UserError(_("Only paths inside the workspace work, such as notes/plan.md."))
    for part in relative.parts:
        path /= part
        if os.path.islink(path):  # noqa: PTH114 (`is_symlink` raises for a name that is too long.)
            raise UserError(_("That path goes through a symbolic link, which I do not follow."))
    return path


def writable(home: Home, name: str) -> Path:
    path, parts = locate(home, name), PurePosixPath(name).parts
    if path.suffix.lower() not in TEXT_TYPES or not parts:
        raise UserError(_("I write only {types} files.").format(types=", ".join(TEXT_TYPES)))
    if parts[0].casefold() == "invoices" or any(part.startswith(".") for part in parts):
        raise UserError(_("invoices/ and names that start with a dot are read-only."))
    if len(parts) > 8 or not all(map(_is_plain, parts)):
        raise UserError(_("Use a short, plain file name without hidden or special characters."))
    return path


def _is_plain(part: str) -> bool:
    ordinary = unicodedata.normalize("NFKC", part) == unicodedata.normalize("NFC", part)
    fits = part.isprintable() and len(part.encode()) <= 200
    return ordinary and fits and not _MISLEADING.search(part)


def content(home: Home, name: str) -> bytes:
    """Return a file's bytes. Raises UserError."""
    path = locate(home, name)
    try:
        if path.stat().st_size > MOST_MB * 10**6:
            raise UserError(f"It is larger than {MOST_MB} MB.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(str(error.strerror)) from error


def present_text(path: Path) -> tuple[str | None, str]:
    """Return the file's exact text and its encoding, so that Undo can put its bytes back.

    The text is None if there is no file.
    """
    with suppress(PermissionError):
        if not path.exists():
            return None, "utf-8"
        if path.is_file() and path.stat().st_size <= LARGEST_TO_REPLACE:
            present = path.read_bytes()
            if not is_binary(present) and (saved := as_saved(present)):
                return saved
    raise UserError(_("I replace only readable text files up to 1 MB. Use another name."))


def matching(home: Home, pattern: str) -> list[str]:
    """The files that a name, folder or glob stands for, whatever their letter case."""
    path, root = locate(home, pattern), home.workspace.resolve()
    relative = path.relative_to(root)
    if os.path.isfile(path):  # noqa: PTH113 (as above)
        return [relative.as_posix()]
    wanted = _folded("/".join(relative.parts) or "*").replace("**/", "*")
    names = _all_files(root, hidden=any(part.startswith(".") for part in relative.parts))
    same = [name for name in names if f"{_folded(name)}/".startswith(f"{wanted}/")]
    return same or [name for name in names if fnmatchcase(_folded(name), wanted)]


def _folded(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


def _all_files(root: Path, *, hidden: bool) -> list[str]:
    names: list[str] = []
    folders = [root] if root.is_dir() else []
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if hidden or not entry.name.startswith(".")]
        except OSError:  # Named as it is, so that reading it fails aloud.
            names.append(f"{folder.relative_to(root).as_posix()}/")
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                folders.append(Path(entry))
            elif entry.is_file(follow_symlinks=False):
                names.append(Path(entry).relative_to(root).as_posix())
        if len(names) > MOST_SEARCHED:
            raise UserError(f"The workspace has over {MOST_SEARCHED} files. Give exact paths.")
    return sorted(names)


def without_formulas(csv: str) -> str:
    """An apostrophe before whatever a spreadsheet would run, whichever separator it assumes."""

    def defused(line: str) -> str:
        has_call = _CALL.search(line)  # With ";" as the separator, "-1,2+F(…)" is one cell.

        def mark(start: re.Match[str]) -> str:
            is_number = not has_call and _SIGNED_NUMBER.match(line, start.end())
            return start[0] if is_number else f"{start[0]}'"

        return _FORMULA_START.sub(mark, line)

    return "".join(map(defused, re.split(r"(?<=[\r\n])", csv)))
