"""A skill that Cody builds."""

from config.core import Core, Row, Tx


async def faults(core: Core, task: Row) -> list[str]:
    """Code's own check of a task whose purpose is a skill, for the specialist to put right."""
    return []


def finished(tx: Tx, task: Row) -> None:
    """Called once, in the transaction that closes such a task, whatever its state."""
