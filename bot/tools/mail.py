"""Tools for mail."""

from bot.agent.tool import Tool

TOOLS: tuple[Tool, ...] = ()
