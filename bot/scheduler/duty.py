"""Something that the clock looks after."""

from collections.abc import Callable
from typing import NamedTuple

from config.core import Tx


class Duty(NamedTuple):
    has_work: Callable[[Tx], object]
    """Asked in a reading transaction first, so that idle time takes no write lock."""
    carry_out: Callable[[Tx], None]
