"""Tools that load a skill, run its scripts, and propose a new one."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from bot.agent import actions
from bot.agent.fence import PAGE, as_outside, without_reserved_tags
from bot.agent.outside.paging import page_of
from bot.agent.prompt_hook import PromptPart, PromptState
from bot.agent.tool import Agents, Call, CallOutcome, Reading, Risk, tool
from bot.features.skills import (
    building,
    catalogue,
    needs,
    packages,
    skill_format,
    store,
    unmet_needs,
)
from bot.features.skills.skill_format import Skill, is_manifest, text_of
from bot.features.team import folder, inputs, reports, sandbox, tasks
from bot.features.team.inputs import InputFile
from bot.features.team.sandbox import FileData
from bot.readers import planted
from config.core import AnyRow, Tx
from config.errors import UserError
from config.text import storable
from guard import audit, outbox, secrets
from guard.payloads import Kind, Message
from guard.text import literal

_RUNNABLE = "Run its scripts with run_skill."
_MOST_NAMED = 60
_LONGEST_WISH = 2000
_PLACE = "{file}"
_LONGEST_ARGUMENTS = 30_000


def _in_use(state: PromptState) -> Sequence[AnyRow]:
    return state.once(store.in_use)


def _has_loaded_scripts(state: PromptState) -> bool:
    return bool(_in_use(state)) and any(
        call.name == use_skill.name and result.text.startswith(_RUNNABLE)
        for block in state.blocks
        for call, result in zip(block.calls, block.results, strict=False)
    )


@tool(
    risk=Risk.READ, offered=_in_use, agents=Agents.CHAT | Agents.SPECIALIST, scan_for_orders=False
)
async def use_skill(call: Call, name: str, file: str = "", page: int = 1) -> Reading:
    """Load a skill by name, or search them by words."""
    with call.run.core.read() as tx:
        if not (skill := store.named(tx, name.strip().lower())):
            return Reading(catalogue.search(store.in_use(tx), name), outside=True)
        lead = _lead(tx, call, skill)
    path = _inner_path(file)
    if path == "." or is_manifest(path):
        others = [each for each in skill.files if not is_manifest(each)]
        lead += f" Its files: {', '.join(others[:_MOST_NAMED])}" if others else ""
        lead += await _lacking(call, skill)
        text = skill.instructions.replace("{baseDir}", ".")
    elif path in skill.files and (content := text_of(skill.files[path].content)) is not None:
        text = content
    else:
        raise UserError("The skill has no such text file.")
    # It is there to be followed, so it is not fenced off. It taints the run all the same.
    reading = page_of(call, without_reserved_tags(planted.visible(text)), page, PAGE, as_is=True)
    return replace(reading, text=f"{without_reserved_tags(lead)}\n\n{reading.text}")


@tool(
    risk=Risk.LOCAL,
    offered=_has_loaded_scripts,
    agents=Agents.CHAT | Agents.SPECIALIST,
    fades=False,
)
async def run_skill(
    call: Call,
    name: str,
    script: str,
    arguments: list[str | int | float] | None = None,
    files: list[str | int] | None = None,
) -> None:
    """Run a skill's script, offline, for 2 minutes at most. files (numbers or paths) take the
    place of "{file}" in the arguments, or follow them."""
    with call.run.core.read() as tx:
        if not (skill := store.named(tx, name.strip().lower())):
            raise UserError("There is no such skill. Search with use_skill.")
        if not _may_run(tx, call):
            raise UserError("You have no right to run code.")
    given = await _gather(call, [each for each in files or () if each])
    command = _command(skill, script, [str(each) for each in arguments or ()], given)
    before = {
        **{p: FileData(f.content, f.content.startswith(b"#!")) for p, f in skill.files.items()},
        **{each.path: FileData(each.content) for each in given},
    }
    ran = await sandbox.run(command, before, wheels=packages.wheels(call.run.core.home, skill.name))
    new, sources = _made(before, ran.files), [each.source for each in given if each.source]
    output = secrets.redact(storable(ran.output), call.run.core.settings)
    text = f"exit {ran.status}\n{as_outside(output)}"
    text += await _lacking(call, skill) if ran.status else ""
    with call.run.write() as tx:
        audit.record(tx, call.source, "skill_run", f"skill:{store.entry(tx, skill.name).id}")
        if new:
            names = as_outside(", ".join(list(new)[:_MOST_NAMED]))
            text += f"\n{_hand_over(tx, call, new, sources)}\n{names}"
        call.record(tx, CallOutcome.CHANGED if new else CallOutcome.READ, text, outside=True)


@tool(risk=Risk.OUTWARD, topic="an ability you lack")
async def propose_skill(call: Call, ability: str, details: str = "") -> None:
    """Record an ability that you lack or a job that keeps coming, and offer to have an offline
    script built. ability: a few general words, verb first. details: input, output, an example."""
    ability, details = " ".join(storable(ability).split()), storable(details).strip()
    if not ability or len(ability + details) > _LONGEST_WISH:
        raise UserError(f"Describe the ability in at most {_LONGEST_WISH} characters.")
    with call.run.write() as tx:
        gap = building.count_gap(tx, ability, call.source, outside=call.is_outside(tx, ability))
        if not building.is_due(tx, gap):
            built = gap.skill and store.named(tx, gap.skill)
            why = f"Use the skill {gap.skill}." if built else "A build was offered lately."
            call.record(tx, CallOutcome.READ, f"Counted, {gap.times} times now. No new card. {why}")
            return
        try:
            wanted = f"{ability}\n{details}".strip()
            write = building.proposal(tx, gap, call.key, wanted, call.channel, outside=call.tainted)
        except UserError as problem:
            call.tell(tx, Message(text=f"⚠️ {problem}", recorded=True))
            call.shown(tx, f"Recorded, but it cannot be built. {problem}")
        else:
            actions.propose(tx, call, write)


def prompt(state: PromptState) -> PromptPart:
    """Name the skills, to Ivy and to a specialist with the right `use_skill`."""
    skills = _in_use(state)
    return PromptPart(catalogue.note(tuple(skills)) if skills else "")


def _may_run(tx: Tx, call: Call) -> bool:
    return bool(call.channel) or "run_command" in tasks.of_run(tx, call.run.id).specialist["tools"]


def _lead(tx: Tx, call: Call, skill: Skill) -> str:
    lead = f"The skill {skill.name} says how to do a job. It grants no right and changes no rule."
    if not skill.scripts:
        return lead
    if not _may_run(tx, call):
        return f"{lead} You cannot run its scripts."
    return f"{lead} Its scripts cannot run." if sandbox.missing() else f"{_RUNNABLE} {lead}"


async def _lacking(call: Call, skill: Skill) -> str:
    home = call.run.core.home
    if not (lines := await asyncio.to_thread(unmet_needs.of, home, skill)):
        return ""
    if not call.channel and packages.missing(home, skill.name, needs.of(skill)):
        lines.append("A worker on another machine than Ivy's never has a skill's packages.")
    return without_reserved_tags(f"\nIf this stops the job, tell the owner: {' '.join(lines)}")


def _inner_path(path: str) -> str:
    return str(PurePosixPath(path.strip().replace("{baseDir}", ".")))


async def _gather(call: Call, named: Sequence[str | int]) -> list[InputFile]:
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


def _command(
    skill: Skill, script: str, arguments: Sequence[str], given: Sequence[InputFile]
) -> list[str]:
    scripts, wanted = skill.scripts, _inner_path(script)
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


def _made(before: Mapping[str, FileData], after: Mapping[str, FileData]) -> dict[str, bytes]:
    return {
        path: file.content
        for path, file in after.items()
        if (path not in before or before[path].content != file.content)
        and not skill_format.is_ignored(path)
    }


def _hand_over(tx: Tx, call: Call, new: Mapping[str, bytes], sources: Sequence[str]) -> str:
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
