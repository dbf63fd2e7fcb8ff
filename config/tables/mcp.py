"""The tools of MCP servers, and the classes that the owner has given them in chat."""

from sqlalchemy import JSON, Boolean, Column, Text, UniqueConstraint

from config.tables.base import Instant, required, table

mcp_servers = table(
    "mcp_servers",
    required("name", Text, unique=True),
    required("identity", Text),  # A fingerprint of its command or address.
    required("tried_at", Instant),
    Column("trouble", Text),
)

mcp_tools = table(
    "mcp_tools",
    required("server", Text, index=True),
    required("name", Text),
    required("alias", Text, unique=True),  # Its name for the model.
    required("description", Text),
    required("parameters", JSON),
    required("claims_read_only", Boolean),
    required("seal", Text),  # Changes with its server's identity, its schema and its description.
    required("found", Boolean, default=False),  # A search has shown it to the model.
)

mcp_classes = table(
    "mcp_classes",
    required("server", Text),
    required("tool", Text),  # Empty for the whole server.
    required("given", Text),
    Column("seal", Text),  # If set, the class holds only for the tool as it was then.
    UniqueConstraint("server", "tool"),
)
