"""Running commands under bubblewrap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool = False


@dataclass(frozen=True)
class Ran:
    status: int
    output: str
    """Both streams, bounded; it says so if a limit ended the command."""
    files: Mapping[str, File]
    """The folder afterwards."""


def missing() -> str:
    """For the owner: why code cannot run here, and how to get the sandbox. Empty if it can."""
    return ""


async def run(command: Sequence[str], files: Mapping[str, File]) -> Ran:
    """Run in a folder that holds `files`. Raises Problem where there is no sandbox."""
    return Ran(1, "", files)
