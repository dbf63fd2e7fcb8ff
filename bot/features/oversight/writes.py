"""Hiring a specialist."""

from bot.agent.cards.proposal import Described


class HireAgent(Described):
    action, target, needs_approval, repeatable = "hire_agent", "oversight", True, True
    reaches_out = False

    name: str
    text: str
