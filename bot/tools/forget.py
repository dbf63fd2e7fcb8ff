"""The tool that asks to forget."""

from bot.agent.tool import Call, Risk, tool


@tool(risk=Risk.LOCAL)
async def forget(call: Call, query: str) -> None:
    """Erase something from memory and history, after the owner's tap."""
