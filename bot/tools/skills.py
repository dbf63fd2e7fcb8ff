"""Tools for skills."""

from collections.abc import Sequence

from bot.agent.loop import Offer
from bot.agent.tool import Call, Reading, Risk, Tool, tool
from bot.agent.transcript import Block
from config.core import Tx


@tool(risk=Risk.READ)
async def use_skill(call: Call, name: str) -> Reading:
    """Load a skill."""
    return Reading("", outside=False)


def offer(tx: Tx, history: Sequence[Block]) -> Offer:
    """For Ivy and for a specialist with the right `use_skill`. `history` is what is in view."""
    return Offer()


def every_tool(tx: Tx) -> Sequence[Tool]:
    """Whatever `offer` might offer."""
    return (use_skill,)


RARE_TOOLS: tuple[Tool, ...] = ()
"""Ivy's alone, described once she has called `more_tools`."""
