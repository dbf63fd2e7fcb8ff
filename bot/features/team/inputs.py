"""The files that a task is given to work from."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.agent import file_handles, workspace
from bot.agent.tool import Call
from bot.features.team import folder
from config.core import Tx
from config.errors import UserError
from config.home import Home
from config.tables.team import TaskRow

MOST_GIVEN = 50


@dataclass(frozen=True)
class InputFile:
    path: str
    content: bytes
    executable: bool = False
    source: str = ""


async def gather(call: Call, named: Sequence[str | int]) -> list[InputFile]:
    found: list[InputFile] = []
    for name in filter(None, (str(each).strip() for each in named)):
        if file_handles.is_handle(call.run.core, name):
            found.append(await _from_handle(call, name))
        else:
            found += await asyncio.to_thread(_from_workspace, call.run.core.home, name)
        if len(found) > MOST_GIVEN:
            raise UserError(f"Give at most {MOST_GIVEN} files.")
    return found


def hand(tx: Tx, task: TaskRow, given: Sequence[InputFile]) -> None:
    if (
        len(given) > folder.MOST_FILES
        or sum(len(each.content) for each in given) > folder.MOST_MB * 10**6
    ):
        raise UserError(f"A task takes at most {folder.MOST_FILES} files and {folder.MOST_MB} MB.")
    for each in given:
        folder.put(tx, task, each.path, each.content, executable=each.executable, given=True)
        tx.derive(f"task:{task.id}", *filter(None, [each.source]))


async def _from_handle(call: Call, handle: str) -> InputFile:
    named = await file_handles.resolve(call, handle)
    name = PurePosixPath(named.file.name).name
    if not named.number:
        return InputFile(f"input/{handle.replace(':', '-')}-{name}", named.file.content)
    return InputFile(
        f"input/{named.number}-{name}", named.file.content, source=f"file:{named.number}"
    )


def _from_workspace(home: Home, pattern: str) -> list[InputFile]:
    paths = {name: workspace.locate(home, name) for name in workspace.matching(home, pattern)}
    try:
        size = sum(path.stat().st_size for path in paths.values())
        if not 1 <= len(paths) <= MOST_GIVEN or size > folder.MOST_MB * 10**6:
            raise UserError(f"Name 1 to {MOST_GIVEN} workspace files, {folder.MOST_MB} MB in all.")
        return [InputFile(f"input/{name}", path.read_bytes()) for name, path in paths.items()]
    except OSError as error:
        raise UserError(f"A file cannot be read: {error.strerror}.") from error
