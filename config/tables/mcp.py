"""The tools of MCP servers, and the classes that the owner has given them in chat."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint

from config.tables.base import Col, Row, column, table


class McpServerRow(Row):
    name: Col[str] = column(unique=True)
    identity: Col[str]  # A fingerprint of its command or address.
    tried_at: Col[datetime]
    trouble: Col[str | None]


mcp_servers = table("mcp_servers", McpServerRow)


class McpToolRow(Row):
    server: Col[str] = column(index=True)
    name: Col[str]
    alias: Col[str] = column(unique=True)  # Its name for the model.
    description: Col[str]
    parameters: Col[Any]
    claims_read_only: Col[bool]
    seal: Col[str]  # Changes with its server's identity, its schema and its description.
    found: Col[bool] = column(default=False)  # A search has shown it to the model.


mcp_tools = table("mcp_tools", McpToolRow)


class McpClassRow(Row):
    server: Col[str]
    tool: Col[str]  # Empty for the whole server.
    given: Col[str]
    seal: Col[str | None]  # If set, the class holds only for the tool as it was then.


mcp_classes = table("mcp_classes", McpClassRow, UniqueConstraint("server", "tool"))
