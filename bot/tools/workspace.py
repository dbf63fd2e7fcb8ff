"""Tools for workspace."""

from bot.agent.tool import Tool

TOOLS: tuple[Tool, ...] = ()
