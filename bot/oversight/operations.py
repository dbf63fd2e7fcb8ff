"""Did each routine run, and leave what it declared?"""

from config.core import Tx


def has_work(tx: Tx) -> bool:
    return False


def carry_out(tx: Tx) -> None:
    pass
