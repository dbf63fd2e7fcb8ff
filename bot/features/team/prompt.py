"""What a turn's prompt says of the team."""

from bot.agent.prompt_hook import PromptPart, PromptState
from bot.features.team import agents

_DELEGATING = (
    "- Use the cheapest that will do: tool, skill, specialist. Keep for yourself people, "
    "priorities and decisions across fields. Specialists: {roster}."
)


def part(state: PromptState) -> PromptPart:
    roster = agents.roster(state.tx.home)
    return PromptPart(roster and _DELEGATING.format(roster=roster))
