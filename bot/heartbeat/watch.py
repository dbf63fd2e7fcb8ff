"""What the owner follows."""

from config.core import Tx


def has_work(tx: Tx) -> bool:
    return False
