"""The tools of MCP servers, for Ivy. She is told of none until a search has found it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import RootModel
from sqlalchemy import select

from bot.agent import runs, transcript
from bot.agent.fence import PAGE, as_outside
from bot.agent.handles import Handle, own_words
from bot.agent.prompt_hook import PromptPart, PromptState
from bot.agent.tool import Call, CallOutcome, Reading, Risk, Tool, tool
from bot.agent.transcript import Block
from bot.features.mail import recipients
from bot.features.mcp import catalogue, results, sanitising, servers
from bot.features.mcp.results import NoAnswer, TooLarge, Unreachable
from bot.features.mcp.writes import CallMcpTool
from bot.system import lazy
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.mcp_file import Class
from config.providers import Tier
from config.tables.mcp import McpToolRow, mcp_servers, mcp_tools
from guard.text import literal, verbatim

_FOUND_AT_ONCE = 5
_OFFERED_AT_ONCE = 15
_LONGEST_NOTE = 100
_FOUND = re.compile(r"^mcp_[\w-]+(?= \()", re.MULTILINE)
_IDENTIFYING = re.compile(r"(?:^|_)(?:ids?|number|ur[il])$|[a-z]Ids?$")
_VALIDATION = "bot.features.mcp.validation"


class Arguments(RootModel[dict[str, Any]]):
    """Any object. It is held against the server's schema when the tool is called."""


@tool(risk=Risk.READ, needs=lambda settings: settings.mcp.servers)
async def find_mcp_tools(call: Call, query: str) -> None:
    """Load tools of the MCP servers, by English keywords."""
    core = call.run.core
    await servers.freshen(core)
    validation = await lazy.load(_VALIDATION)
    with core.read() as tx:
        classes = {row.id: (row, its) for row, its in catalogue.tools(tx)}
        troubled = tx.rows(select(mcp_servers).where(mcp_servers.c.trouble.is_not(None)))
        starting = [
            n for n, it in tx.settings.mcp.servers.items() if not catalogue.last_try(tx, it)
        ]
    allowed = [row for row, its in classes.values() if its is not Class.FORBIDDEN]
    best = catalogue.ranked(allowed, query)[: 2 * _FOUND_AT_ONCE]
    found = [row for row in best if validation.is_sound(row.parameters)][:_FOUND_AT_ONCE]
    lines = [f"{row.alias} ({classes[row.id][1]}): {row.description[:160]}" for row in found]
    lines += [f"Server {row.name} does not work: {row.trouble}" for row in troubled]
    lines += [f"Server {name} is still starting." for name in starting]
    lead = (
        "You can call these now. A read tool runs at once for what the owner asked; "
        "any other call becomes a card."
        if found
        else "No tool fits. Try other words, or a server's name."
    )
    with call.run.write() as tx:
        ids = [row.id for row in found]
        tx.change(mcp_tools.update().where(mcp_tools.c.id.in_(ids)).values(found=True))
        text = "\n".join([lead, as_outside("\n".join(lines))]) if lines else lead
        readers = (row for row in found if classes[row.id][1] is Class.READ)
        handles = [] if call.tainted else [Handle(row.alias, row.description) for row in readers]
        call.record(tx, CallOutcome.READ, text, outside=bool(lines), handles=handles)


def prompt(state: PromptState) -> PromptPart:
    names = ", ".join(state.tx.settings.mcp.servers)
    if len(names) > _LONGEST_NOTE:
        names = f"{names[:_LONGEST_NOTE].rpartition(', ')[0]} and more"
    return PromptPart(names and f"- MCP servers: {names}.")


def described(state: PromptState) -> list[Tool]:
    """Return the tools that the searches in view have found."""
    tx = state.tx
    if state.clean:  # A description is outside text.
        return _for_clean_step(tx, state.own)
    aliases = _aliases(state.blocks)[-_OFFERED_AT_ONCE:] if tx.settings.mcp.servers else []
    wanted = mcp_tools.c.found.is_(True), mcp_tools.c.alias.in_(aliases)
    return [
        _tool(row, its, sanitising.for_model(row.parameters, tx.settings))
        for row, its in (catalogue.tools(tx, *wanted) if aliases else ())
        if its is not Class.FORBIDDEN
    ]


def _for_clean_step(tx: Tx, own: Sequence[Block]) -> list[Tool]:
    """Return read tools by their names alone. No tainted search has a say in which.

    The owner has vetted a tool by classing it as read, but may never have seen its description.
    """
    readers = _readers(tx)
    clean = (step for step in (*own, *transcript.clean_steps(tx, own)) if not step.head.outside)
    aliases = _aliases([*clean])
    found = [row for row in readers if row.alias in aliases]
    best = {row.id: row for row in (*found, *catalogue.ranked(readers, own_words(own)), *readers)}
    offered = []
    for row in [*best.values()][:_OFFERED_AT_ONCE]:
        parameters = sanitising.for_model(sanitising.without_prose(row.parameters), tx.settings)
        offered.append(_tool(row, Class.READ, parameters, f"Reads from the server {row.server}."))
    return offered


def usable(tx: Tx) -> Sequence[Tool]:
    """Return whatever `described` might return."""
    if not tx.settings.mcp.servers:
        return ()
    known = ((row, its) for row, its in catalogue.tools(tx) if row.found or its is Class.READ)
    return [_tool(row, its, row.parameters) for row, its in known]


def _readers(tx: Tx) -> list[McpToolRow]:
    listed = catalogue.tools(tx) if tx.settings.mcp.servers else ()
    return [row for row, its in listed if its is Class.READ]


def _aliases(history: Sequence[Block]) -> list[str]:
    return [
        alias
        for block in history
        for request, result in zip(block.calls, block.results, strict=False)
        if request.name == find_mcp_tools.name
        for alias in _FOUND.findall(result.text)
    ]


def _tool(row: McpToolRow, its: Class, parameters: dict[str, Any], description: str = "") -> Tool:
    description = description or row.description
    function = {"name": row.alias, "description": description, "parameters": parameters}
    risk = Risk.READ if its is Class.READ else Risk.OUTWARD
    schema = {"type": "function", "function": function}
    return Tool(row.alias, partial(_use, row, its), Arguments, schema, risk=risk)


async def _use(row: McpToolRow, its: Class, call: Call, root: dict[str, Any]) -> Reading | None:
    core = call.run.core
    if call.channel is None:
        raise UserError("Only Ivy uses MCP servers.")
    if its is Class.FORBIDDEN:
        raise UserError("The owner has forbidden this tool.")
    sanitising.outgoing(root, core.settings)
    validation = await lazy.load(_VALIDATION)
    if not (row.found or validation.is_sound(row.parameters)):
        raise UserError("The tool's schema is broken, so it cannot be called.")
    arguments, faults = validation.checked(row.parameters, root)
    if faults:
        _fail(call, "Nothing was done: bad arguments.", "\n".join(faults), invalid=True)
        return None
    if its is not Class.READ:
        await _propose(call, row, arguments)
        return None
    shown = verbatim(sanitising.outgoing(arguments, core.settings))
    call.tap_if_tainted(_title(row), shown, same=lambda other: _ids(other.root) == _ids(arguments))
    try:
        output = await servers.read(core, row.server, row.name, arguments)
    except TooLarge as error:
        _fail(call, "Nothing was read.", str(error))
        return None
    except (Unreachable, NoAnswer) as error:
        _fail(call, f"The server {row.server} does not work. Tell the owner.", str(error))
        return None
    if output is None:
        with core.read() as tx:
            now = catalogue.one(tx, row.server, row.name)
        if not now or now[1] is Class.READ:
            raise UserError("The server no longer has this tool.")
        # It has changed, so its class has lapsed.
        return await _use(*now, replace(call, risk=Risk.OUTWARD), root)
    if output.is_error:
        _fail(call, "The tool reports a failure.", output.text)
        return None
    text = as_outside(sanitising.bounded(output.text, core.settings, PAGE))
    if len(output.text) > PAGE:
        with call.run.write() as tx:
            file_id = results.keep_as_file(tx, output.text, call.source)
        kept = "all" if len(output.text) <= results.KEPT else f"the first {results.KEPT}"
        text += (
            f"\nCut after {PAGE} of {len(output.text)} characters. File {file_id} has {kept}: "
            "read on with read_attachment (under more_tools)."
        )
    return Reading(text, outside=True)


def _ids(arguments: dict[str, Any]) -> dict[str, str]:
    """Return the arguments that seem to name an object. The rest may be worded in many ways."""
    return {
        name: str(value) for name, value in arguments.items() if value and _IDENTIFYING.search(name)
    }


def _title(row: McpToolRow) -> str:
    return _("🔌 Call {tool} on `{server}`").format(tool=literal(row.name), server=row.server)


async def _propose(call: Call, row: McpToolRow, arguments: dict[str, Any]) -> None:
    assert call.channel
    shown = sanitising.outgoing(arguments, call.run.core.settings)
    hint = _("The server says that this tool only reads. I cannot check that.")
    write = CallMcpTool(
        title=_title(row),
        details=f"{verbatim(shown)}\n\n{hint if row.claims_read_only else ''}".strip(),
        verb=_("Run"),
        key=call.key,
        channel=call.channel,
        server=row.server,
        tool=row.name,
        seal=row.seal,
        arguments=shown,
    )
    await recipients.show_card(call, write)


def _fail(call: Call, lead: str, quoted: str, *, invalid: bool = False) -> None:
    """Record a failure. A UserError would not mark the server's words as outside text."""
    with call.run.write() as tx:
        text = f"Error. {lead}\n{as_outside(sanitising.bounded(quoted, tx.settings, 2000))}"
        call.record(tx, CallOutcome.INVALID if invalid else CallOutcome.REFUSED, text, outside=True)
        if invalid:
            runs.raise_tier(tx, call.run.id, Tier.STANDARD)
