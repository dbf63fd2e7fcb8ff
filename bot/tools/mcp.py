"""The tools of MCP servers, for Ivy."""

from collections.abc import Sequence

from bot.agent.loop import Offer
from bot.agent.tool import Tool
from bot.agent.transcript import Block
from config.core import Tx


def offer(tx: Tx, history: Sequence[Block]) -> Offer:
    """`history` is what is in view."""
    return Offer()


def every_tool(tx: Tx) -> Sequence[Tool]:
    """Whatever `offer` might offer."""
    return ()
