"""A specialist's tools for charts and pictures."""

from bot.agent.tool import Call, Risk, tool


@tool(risk=Risk.LOCAL)
async def make_chart(call: Call, path: str) -> None:
    """Draw a chart."""


@tool(risk=Risk.LOCAL, needs=lambda settings: settings.image_model)
async def make_image(call: Call, path: str, prompt: str) -> None:
    """Have a picture made."""
