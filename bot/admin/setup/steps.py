"""Every step of set-up, as it stands with the present settings."""

from bot.admin.setup import basics, memory, model
from bot.agent.feature import features
from bot.system.setup import Step
from config.core import Tx


def every(tx: Tx) -> list[Step]:
    """Return the connections in the order in which to make them, and then the preferences."""
    plain = basics.language, basics.timezone, basics.budget, basics.times
    declared = (step for feature in features(tx) for step in feature.setup)
    makers = (*plain, model.step, *declared, memory.step)
    return sorted((make(tx) for make in makers), key=lambda step: step.is_preference)
