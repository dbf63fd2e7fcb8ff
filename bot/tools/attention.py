"""Tools for attention."""

from bot.agent.tool import Tool

RARE_TOOLS: tuple[Tool, ...] = ()
