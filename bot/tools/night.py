"""Tools for night."""

from bot.agent.tool import Tool

RARE_TOOLS: tuple[Tool, ...] = ()
