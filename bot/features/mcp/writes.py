"""A call to a tool of an MCP server."""

import json

from bot.agent.cards import traces
from bot.agent.cards.proposal import Described
from bot.agent.cards.traces import Mention
from bot.agent.promises import ClaimKind


class CallMcpTool(Described):
    action, target, needs_approval, repeatable = "call_mcp_tool", "mcp", True, False
    proves = tuple(ClaimKind)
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

    def mentions(self) -> list[Mention]:
        return traces.in_values(json.loads(self.arguments))
