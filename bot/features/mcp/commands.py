"""`/mcp`: the one place, besides `mcp.json`, where a tool gets its class."""

from collections import Counter
from collections.abc import Sequence

from bot.agent import answering
from bot.agent.handlers import Command
from bot.features.mcp import catalogue
from config.core import Tx
from config.errors import UserError
from config.i18n import _, shortened
from config.mcp_file import NAME, Class, Server, slug
from config.tables import InboxRow
from config.tables.mcp import McpToolRow, mcp_classes, mcp_servers, mcp_tools
from guard import audit
from guard.payloads import Message
from guard.text import literal

_MOST_LISTED = 200


def handle(tx: Tx, row: InboxRow, argument: str) -> str | None:
    file = tx.settings.mcp
    if not (file.servers or file.disabled or file.mistake):
        text = _("No MCP server is set up. Paste the usual `mcpServers` JSON into {path}.")
        return text.format(path=literal(str(tx.home.path / NAME)))
    match argument.split():
        case []:
            lines = [f"- {_state(tx, server)}" for server in file.servers.values()]
            off = _("switched off")
            lines += [f"- `{name}`: {off}" for name in file.disabled]
            blocks = [file.mistake and f"⚠️ {file.mistake}", "\n".join(lines), _usage()]
        case [word] if word.lower() == "refresh":
            tx.change(mcp_servers.delete())
            return _("I am asking the servers for their tools again.")
        case [word, name, *tools] if word.lower() in tuple(Class):
            return _give(tx, Class(word.lower()), _server(tx, name), tools, f"inbox:{row.id}")
        case [name]:
            server = _server(tx, name)
            blocks = [_state(tx, server), _tool_lines(tx, server), _usage()]
        case _:
            return _usage()
    # The names of tools and the causes of trouble are the servers' words.
    outside = bool(argument) or any(
        (last := catalogue.last_try(tx, server)) and last.trouble
        for server in file.servers.values()
    )
    answering.post(tx, row, Message(text="\n\n".join(filter(None, blocks)), outside=outside))
    return None


def _usage() -> str:
    return _(
        "`/mcp SERVER` lists its tools. `/mcp read SERVER TOOL` lets one run without a tap, "
        "`outward` asks you each time, `forbidden` never runs it. Without TOOL it applies to "
        "the whole server. `/mcp refresh` asks the servers again."
    )


def _server(tx: Tx, name: str) -> Server:
    if not (server := tx.settings.mcp.servers.get(slug(name))):
        text = _("No MCP server called {name} is switched on. /mcp lists them.")
        raise UserError(text.format(name=literal(name[:60])))
    return server


def _tools(tx: Tx, server: Server) -> list[tuple[McpToolRow, Class]]:
    return catalogue.tools(tx, mcp_tools.c.server == server.name)


def _counts(tx: Tx, server: Server) -> str:
    counts = Counter(its for _tool, its in _tools(tx, server))
    return ", ".join(f"{counts[each]} {each}" for each in Class if counts[each]) or _("no tools")


def _state(tx: Tx, server: Server) -> str:
    if not (last := catalogue.last_try(tx, server)):
        state = _("starting")
    elif last.trouble:
        state = f"⚠️ {literal(last.trouble)}"
    else:
        state = f"✓ {_counts(tx, server)}"
    return f"`{server.name}`: {state}"


def _tool_lines(tx: Tx, server: Server) -> str:
    hint = " (" + _("the server says it only reads") + ")"
    lines = [
        f"- {literal(tool.name)}: **{its}**{hint if tool.claims_read_only else ''}"
        for tool, its in _tools(tx, server)
    ]
    return "\n".join(shortened(lines, _MOST_LISTED))


def _give(tx: Tx, given: Class, server: Server, names: Sequence[str], source: str) -> str:
    known = {tool.name: tool for tool, _its in _tools(tx, server)}
    if unknown := [name for name in names if name not in known]:
        text = _("`{server}` has no tool called {name}. `/mcp {server}` lists them.")
        raise UserError(text.format(server=server.name, name=literal(unknown[0][:130])))
    of_server = mcp_classes.delete().filter_by(server=server.name)
    if names:
        tx.change(of_server.where(mcp_classes.c.tool.in_(names)))
    else:  # A tool that was forbidden by name stays so.
        tx.change(
            of_server.where((mcp_classes.c.given != Class.FORBIDDEN) | (mcp_classes.c.tool == ""))
        )
    # Permission to read is for tools as they are now, and for none that a server adds later.
    for name in names or (known if given is Class.READ else [""]):
        if not tx.find(mcp_classes, server=server.name, tool=name):
            seal = known[name].seal if given is Class.READ else None
            tx.insert(mcp_classes, server=server.name, tool=name, given=given, seal=seal)
    audit.record(tx, "owner", "mcp_classed", source, given)
    answer = _("`{server}` now has: {counts}.").format(
        server=server.name, counts=_counts(tx, server)
    )
    if any(its is not given for tool, its in _tools(tx, server) if tool.name in (names or known)):
        answer += " " + _("What mcp.json classes more strictly, or you forbade by name, stays so.")
    return answer


COMMANDS = [Command("mcp", handle, lambda: _("List MCP servers, and say which tools need no tap"))]
