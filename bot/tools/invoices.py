"""Tools for invoices."""

from bot.agent.tool import Tool

TOOLS: tuple[Tool, ...] = ()
