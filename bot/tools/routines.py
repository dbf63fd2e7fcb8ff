"""Tools for routines."""

from bot.agent.tool import Tool

RARE_TOOLS: tuple[Tool, ...] = ()
