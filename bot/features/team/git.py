"""Running git so that no settings can start a program, and committing with it.

That holds only for plumbing commands that do not read the working files.
"""

import hashlib
import io
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from bot.features.team.sandbox import FileData
from config.errors import UserError
from config.i18n import _

_OPTIONS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
_ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ALLOW_PROTOCOL": "none",  # A partial clone would fetch what it lacks.
    "GIT_AUTHOR_NAME": "Ivy",
    "GIT_AUTHOR_EMAIL": "ivy@localhost",
    "GIT_COMMITTER_NAME": "Ivy",
    "GIT_COMMITTER_EMAIL": "ivy@localhost",
}

_UNDER_WAY = ("index.lock", "MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")


@dataclass(frozen=True)
class Git:
    directory: Path
    """The `.git` folder."""
    index: Path | None = None
    """One to use instead of the owner's."""

    def __call__(self, *words: str, given: bytes = b"", looking_at: Path | None = None) -> bytes:
        """Run git and return its output. Exit status 1, its "none" or "no", is no error."""
        if not (program := shutil.which("git")):
            raise UserError(_("Projects need git. Install it (`sudo apt install git`)."))
        # Given the real working files, writing the index would run filters on some of them.
        with tempfile.TemporaryDirectory() as empty:
            tree = looking_at or empty
            places = {"GIT_DIR": str(self.directory), "GIT_WORK_TREE": str(tree)}
            places |= {"GIT_INDEX_FILE": str(self.index)} if self.index else {}
            try:
                done = subprocess.run(
                    [program, *_OPTIONS, *words],
                    input=given,
                    capture_output=True,
                    cwd=tree,
                    env=_ENVIRONMENT | ({} if words[0] == "init" else places),
                    timeout=60,
                )
            except subprocess.TimeoutExpired:
                raise UserError(_("git took more than a minute.")) from None
        if done.returncode not in (0, 1):
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0][:200]
            raise UserError(_("git refused: {cause}").format(cause=cause))
        return done.stdout

    def line(self, *words: str, given: bytes = b"") -> str:
        return self(*words, given=given).decode(errors="replace").strip()

    def init(self) -> "Git":
        self("init", "--bare", "--template=", "--initial-branch=main", str(self.directory))
        self("config", "core.bare", "false")
        return self


def names(listing: bytes) -> list[str]:
    """Split what git prints with `-z`."""
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]


class Entry(NamedTuple):
    mode: str
    blob: str


class Repository:
    """A project's history. Commits are built from given contents, never from working files."""

    def __init__(self, command: Git) -> None:
        self._git = command
        self._algorithm = command.line("rev-parse", "--show-object-format")
        self._head = command.line("rev-parse", "--quiet", "--verify", "HEAD")

    def is_busy(self) -> bool:
        return any((self._git.directory / name).exists() for name in _UNDER_WAY)

    def has(self, stamp: str) -> bool:
        search = ("rev-list", "-1", f"--grep=^Ivy-Change: {stamp}$", self._head, "--")
        return bool(self._head and self._git(*search))

    def committed(self) -> dict[str, Entry]:
        listing = names(self._git("ls-tree", "-rz", self._head)) if self._head else []
        rows = (line.split(maxsplit=2) for line in listing)
        return {rest.partition("\t")[2]: Entry(mode, rest.split()[0]) for mode, _kind, rest in rows}

    def staged(self) -> dict[str, Entry]:
        listing = names(self._git("ls-files", "-z", "--stage"))
        rows = (line.split(maxsplit=2) for line in listing)
        return {rest.partition("\t")[2]: Entry(mode, blob) for mode, blob, rest in rows}

    def ignored(self, root: Path, paths: Iterable[str]) -> set[str]:
        asked = "".join(f"./{path}\0" for path in paths).encode()
        listing = self._git("check-ignore", "-z", "--stdin", given=asked, looking_at=root)
        return {name.removeprefix("./") for name in names(listing)}

    def contents(self, entries: Mapping[str, Entry]) -> dict[str, bytes]:
        asked = "".join(f"{entry.blob}\n" for entry in entries.values()).encode()
        stream = io.BytesIO(self._git("cat-file", "--batch", given=asked))
        found = {}
        for path in entries:
            size = stream.readline().split()[-1]
            found[path] = stream.read(int(size) + 1)[:-1] if size.isdigit() else b""
        return found

    def commit(self, files: Mapping[str, FileData | None], message: str) -> None:
        """Commit these contents on top of HEAD, whatever the owner has staged."""
        contents = (file.content for file in files.values() if file)
        blobs = b"".join(b"blob\ndata %d\n%b\n" % (len(each), each) for each in contents)
        self._git("fast-import", "--quiet", given=blobs)
        with tempfile.TemporaryDirectory() as scratch:
            apart = replace(self._git, index=Path(scratch, "index"))
            apart("read-tree", self._head or "--empty")
            entries = {path: self._entry(file) if file else None for path, file in files.items()}
            self._put(apart, entries)
            tree = apart.line("write-tree")
        parent = ("-p", self._head) if self._head else ()
        made = self._git.line("commit-tree", "--no-gpg-sign", *parent, tree, given=message.encode())
        self._git("update-ref", "HEAD", made, self._head)
        self._head = made

    def stage_as_committed(self, paths: Iterable[str]) -> None:
        committed = self.committed()
        self._put(self._git, {path: committed.get(path) for path in paths})

    def _entry(self, file: FileData) -> Entry:
        blob = hashlib.new(self._algorithm, b"blob %d\0%b" % (len(file.content), file.content))
        return Entry("100755" if file.executable else "100644", blob.hexdigest())

    def _put(self, command: Git, entries: Mapping[str, Entry | None]) -> None:
        gone = Entry("0", "00" * hashlib.new(self._algorithm).digest_size)
        lines = (f"{' '.join(entry or gone)}\t{path}\0" for path, entry in entries.items())
        command("update-index", "-z", "--index-info", given="".join(lines).encode())
