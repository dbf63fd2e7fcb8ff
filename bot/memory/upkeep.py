"""When upkeep is due."""

from config.core import Tx


def is_due(tx: Tx) -> bool:
    """Asked on every tick of the clock, in a reading transaction."""
    return False


def request(tx: Tx) -> None:
    pass
