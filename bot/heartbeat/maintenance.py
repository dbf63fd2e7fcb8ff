"""Usage, thresholds and old checkpoints."""

from config.core import Tx


def has_work(tx: Tx) -> bool:
    return False


def carry_out(tx: Tx) -> None:
    pass
