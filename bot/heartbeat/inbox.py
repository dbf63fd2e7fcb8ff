"""New mail and events that matter."""

from config.core import Tx


def has_work(tx: Tx) -> bool:
    return False
