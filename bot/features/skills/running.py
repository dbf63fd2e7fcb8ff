"""What goes into a skill's script, and what comes out of it."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from bot.agent.tool import Call
from bot.features.skills import skill_format
from bot.features.skills.skill_format import Skill
from bot.features.team import folder, inputs, reports, tasks
from bot.features.team.inputs import InputFile
from bot.features.team.sandbox import FileData
from config.core import Tx
from config.errors import UserError
from guard import outbox
from guard.payloads import Kind, Message
from guard.text import literal

_PLACE = "{file}"
_LONGEST_ARGUMENTS = 30_000


def inner_path(path: str) -> str:
    return str(PurePosixPath(path.strip().replace("{baseDir}", ".")))


async def gather(call: Call, named: Sequence[str | int]) -> list[InputFile]:
    """Return a script's input files: the owner's for Ivy, its task's for a specialist."""
    if call.channel:
        return await inputs.gather(call, named)
    given = []
    with call.run.core.read() as tx:
        task = tasks.of_run(tx, call.run.id)
        for path in dict.fromkeys(folder.checked(str(each)) for each in named if each):
            if (content := folder.get(tx, task, path)) is None:
                raise UserError(f"There is no file {path} in your folder.")
            given.append(InputFile(f"input/{path.removeprefix('input/')}", content))
    return given


def command(
    skill: Skill, script: str, arguments: Sequence[str], given: Sequence[InputFile]
) -> list[str]:
    scripts, wanted = skill.scripts, inner_path(script)
    found = [path for path in scripts if f"/{path}".endswith(f"/{wanted}")]
    if wanted not in scripts and len(found) != 1:
        raise UserError(f"Name one of its scripts: {', '.join(list(scripts)[:50]) or 'none'}.")
    if sum(map(len, arguments)) > _LONGEST_ARGUMENTS or any("\0" in each for each in arguments):
        raise UserError(
            f"Arguments are at most {_LONGEST_ARGUMENTS} characters of text. Use a file."
        )
    paths = [each.path for each in given]
    filled = [
        each.replace(_PLACE, paths.pop(0)) if paths and _PLACE in each else each
        for each in arguments
    ]
    return [*(scripts.get(wanted) or scripts[found[0]]), *filled, *paths]


def made(before: Mapping[str, FileData], after: Mapping[str, FileData]) -> dict[str, bytes]:
    return {
        path: file.content
        for path, file in after.items()
        if (path not in before or before[path].content != file.content)
        and not any(map(skill_format.is_litter, path.split("/")))
    }


def hand_over(tx: Tx, call: Call, new: Mapping[str, bytes], sources: Sequence[str]) -> str:
    """Give new files to the owner or the task's folder, and return a note for the model."""
    if not call.channel:
        for path, content in new.items():
            folder.put(tx, tasks.of_run(tx, call.run.id), path, content)
        return "The files that it made are in your folder."
    file_id, name = reports.store_as_one_file(tx, new, "files.zip", outside=True)
    tx.derive(f"file:{file_id}", call.source, *sources)
    message = Message(text=f"📎 {literal(name)}", file_id=file_id, recorded=True, outside=True)
    origins = [call.source, f"file:{file_id}"]
    outbox.post(tx, call.key, Kind.REPLY, message, channel=call.channel, sources=origins)
    return f"The owner has been handed what it made, as file {file_id}."
