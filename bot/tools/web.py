"""Tools for web."""

from bot.agent.tool import Tool

TOOLS: tuple[Tool, ...] = ()
