"""git on the host, where neither a repository's nor the user's settings may start a program.

That holds only for plumbing commands that do not read the working files.
"""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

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


@dataclass(frozen=True)
class Git:
    directory: Path
    """The `.git` folder."""
    index: Path | None = None
    """One to use instead of the owner's."""

    def __call__(self, *words: str, given: bytes = b"", looking_at: Path | None = None) -> bytes:
        """Exit status 1, which is git's "none" or "no", is no error."""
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
    """Of what git prints with `-z`."""
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]
