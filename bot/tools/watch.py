"""Tools for watch."""

from bot.agent.tool import Tool

RARE_TOOLS: tuple[Tool, ...] = ()
