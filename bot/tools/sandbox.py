"""A specialist's tool for running commands."""

from bot.agent.tool import Call, Risk, tool


@tool(risk=Risk.LOCAL, reruns=True)
async def run_command(call: Call, command: str) -> None:
    """Run a shell command in your folder."""
