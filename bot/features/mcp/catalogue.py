"""What is known of the servers' tools without asking them, and the class of each."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from bot.agent import quarantine
from bot.features.mcp import sanitising
from bot.readers import words
from config.core import Tx
from config.mcp_file import Class, Server
from config.tables.mcp import (
    McpClassRow,
    McpServerRow,
    McpToolRow,
    mcp_classes,
    mcp_servers,
    mcp_tools,
)
from guard.payloads import fingerprint

_LONGEST_ALIAS = 64
_LONGEST_DESCRIPTION = 1000


@dataclass(frozen=True)
class Listed:
    """A tool as its server describes it."""

    name: str
    description: str
    parameters: dict[str, Any]
    claims_read_only: bool


def store(tx: Tx, server: Server, listing: Sequence[Listed]) -> None:
    note_try(tx, server, None)
    known = {row.alias: row for row in tx.rows(select(mcp_tools).filter_by(server=server.name))}
    usable = (tool for tool in listing if tool.name.isprintable() and 0 < len(tool.name) <= 128)
    for alias, tool in {_alias(server.name, tool.name): tool for tool in usable}.items():
        seal = fingerprint([server.identity, tool.name, tool.description, tool.parameters])
        row = known.pop(alias, None)
        if row and (row.seal, row.claims_read_only) == (seal, tool.claims_read_only):
            continue
        columns = {
            "name": tool.name,
            "description": sanitising.line(tool.description, tx.settings, _LONGEST_DESCRIPTION),
            "parameters": tool.parameters,
            "claims_read_only": tool.claims_read_only,
            "seal": seal,
            "found": False,  # Only a search checks a schema before a model is given it.
        }
        if row:
            tx.update(mcp_tools, row.id, **columns)
        else:
            tx.insert(mcp_tools, server=server.name, alias=alias, **columns)
    tx.change(mcp_tools.delete().where(mcp_tools.c.alias.in_(known)))


def note_try(tx: Tx, server: Server, trouble: str | None) -> None:
    tx.change(mcp_servers.delete().filter_by(name=server.name))
    identity = fingerprint(server.identity)
    tx.insert(mcp_servers, name=server.name, identity=identity, tried_at=tx.now, trouble=trouble)


def last_try(tx: Tx, server: Server) -> McpServerRow | None:
    return tx.find(mcp_servers, name=server.name, identity=fingerprint(server.identity))


def _alias(server: str, tool: str) -> str:
    """Return a name that every provider takes. No tool of Ivy's own begins with `mcp_`."""
    alias = f"mcp_{server}__{tool}"
    safe = re.sub(r"[^\w-]", "_", alias, flags=re.ASCII)[:_LONGEST_ALIAS]
    return safe if safe == alias else f"{safe[: _LONGEST_ALIAS - 9]}_{fingerprint(tool)[:8]}"


def tools(tx: Tx, *conditions: Any) -> list[tuple[McpToolRow, Class]]:
    """Return the tools of the servers that are on, each with its class."""
    servers = tx.settings.mcp.servers
    query = select(mcp_tools).where(mcp_tools.c.server.in_(servers), *conditions)
    given = {(row.server, row.tool): row for row in tx.rows(select(mcp_classes))}
    held = quarantine.names(tx, "server")
    return [
        (row, Class.FORBIDDEN if row.server in held else _class(servers[row.server], row, given))
        for row in tx.rows(query.order_by(mcp_tools.c.alias))
    ]


def one(tx: Tx, server: str, name: str) -> tuple[McpToolRow, Class] | None:
    return next(iter(tools(tx, mcp_tools.c.server == server, mcp_tools.c.name == name)), None)


def _class(server: Server, tool: McpToolRow, given: dict[tuple[str, str], McpClassRow]) -> Class:
    """Return a tool's class. If both the file and the chat give one, the stricter holds."""
    rows = (given.get((server.name, name)) for name in (tool.name, ""))
    in_chat = next((Class(r.given) for r in rows if r and r.seal in (None, tool.seal)), None)
    in_file = server.classes.get(tool.name, server.usual_class)
    return max(filter(None, (in_chat, in_file)), key=list(Class).index, default=Class.OUTWARD)


def ranked(candidates: Sequence[McpToolRow], query: str) -> list[McpToolRow]:
    """Return the tools that share words with `query`. Rare words and names rank higher."""
    asked = words.asked(_spaced(query[:400])).values()
    weights = []
    for tool in candidates:
        places = ((1, tool.server), (2, tool.description), (6, _spaced(tool.name)))
        terms = {term: weight for weight, text in places for term in words.indexed(text)}
        met = {forms: max(terms.get(form, 0) for form in forms) for forms in asked}
        weights.append({forms: weight for forms, weight in met.items() if weight})
    spread = Counter(forms for each in weights for forms in each)
    scores = [
        sum(weight * math.log(1 + len(weights) / spread[forms]) for forms, weight in each.items())
        for each in weights
    ]
    order = sorted(range(len(scores)), key=lambda i: (-scores[i], len(candidates[i].name)))
    return [candidates[index] for index in order if scores[index]]


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name) + f" {name}"
