"""A call to a tool of an MCP server."""

from guard.payloads import Described


class CallMcpTool(Described):
    action, target, needs_approval, repeatable = "call_mcp_tool", "mcp", True, False
    target_label = staticmethod(lambda: "MCP")

    key: str
    """Tells it from another card for the same call."""
    channel: str
    server: str
    tool: str
    seal: str
    """The tool as it was when the card was made."""
    arguments: str
    """As JSON."""
