"""Keeping one broken row or duty from stopping the others."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from redis.exceptions import RedisError

from config import faults
from config.core import Core, Tx
from config.i18n import _
from guard import outbox

log = logging.getLogger(__name__)


@contextmanager
def isolated(tx: Tx, name: str) -> Iterator[None]:
    """If the block raises, roll back only its writes, report that, and go on."""
    touched = set(tx.touched)
    try:
        with tx.connection.begin_nested():
            yield
    except Exception as error:
        if faults.storage_trouble(error):
            raise
        tx.touched = touched  # Or the loop would wake itself, and spin.
        _report(tx, name)


@contextmanager
def contained(core: Core, name: str) -> Iterator[None]:
    """Like `isolated`, for a block that opens its own transactions."""
    try:
        yield
    except Exception as error:
        if isinstance(error, RedisError) or faults.storage_trouble(error):
            raise
        with core.write() as tx:
            _report(tx, name)


def _report(tx: Tx, name: str) -> None:
    """Tell and log the exception that is being handled, once a day for each `name`."""
    text = _("⚠️ Part of my background work (`{name}`) keeps failing. See my log.")
    if outbox.alert(tx, f"duty:{name}", text.format(name=name)):
        log.exception("%s broke", name)
