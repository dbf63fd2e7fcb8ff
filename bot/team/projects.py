"""Continuing a folder of the workspace."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.team.inputs import Given
from config.core import Core, Row, Tx


@dataclass(frozen=True)
class Project:
    name: str
    files: Sequence[Given]


async def read(core: Core, name: str) -> Project:
    return Project(name, [])


def hand_back(tx: Tx, task: Row) -> None:
    """Called once, in the transaction that closes the task, whatever its state."""
