"""Tools with which a model asks for more: a stronger model, or the rarely needed tools."""

from bot.agent import runs
from bot.agent.tool import Call, Reading, Risk, tool
from config.providers import Tier


@tool(risk=Risk.READ)
async def think_harder(call: Call, very_hard: bool = False) -> Reading:
    """Hand this turn to a stronger, dearer model, for hard reasoning or delicate writing."""
    with call.run.write() as tx:
        runs.raise_tier(tx, call.run.id, Tier.DEEP if very_hard else Tier.STANDARD)
    return Reading("You are now the stronger model. Go on.", outside=False)


@tool(risk=Risk.READ)
async def more_tools(call: Call) -> Reading:
    """Load tools for: follow-ups, urgency rules, watching, routines, night work, hiring,
    forgetting, invoices, files, USER.md, an ability you lack."""
    return Reading("They are loaded. Go on.", outside=False)  # The context sees this call.
