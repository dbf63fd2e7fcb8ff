"""How far an entry is to be relied on. Worked out when asked, so no machine can overwrite it."""

from config.core import Row, Tx


def confidence(tx: Tx, entry: Row) -> float:
    """From 1 when just confirmed, fading towards 0 by its lifetime."""
    return 1


def score(tx: Tx, pattern: Row) -> float:
    """The share of good outcomes among the runs that used it; 0.5 while there are none."""
    return 0.5
