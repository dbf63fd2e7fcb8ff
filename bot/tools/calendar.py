"""Tools for calendar."""

from bot.agent.tool import Tool

TOOLS: tuple[Tool, ...] = ()
