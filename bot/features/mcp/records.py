"""The records of MCP servers and their tools."""

from bot.agent.record import Record
from config.tables.mcp import mcp_classes, mcp_servers, mcp_tools

RECORDS = (
    Record("mcp_server", mcp_servers, plain="name identity trouble"),
    Record("mcp_tool", mcp_tools, plain="server name alias description parameters seal"),
    Record("mcp_class", mcp_classes, plain="server tool given seal"),
)
