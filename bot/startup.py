"""How every process gets its `Core`, and with it the list of features."""

import os
from contextlib import suppress
from functools import partial

from sqlalchemy.exc import OperationalError

from bot.agent.feature import Feature
from bot.backup import schema
from bot.channels import registry as channels
from bot.features import registry
from config import reserve
from config.clock import Clock
from config.core import Core
from config.home import Home


def load_features() -> list[Feature]:
    """Return what the channels and the features declare."""
    return [*channels.load(), *registry.load()]


def attach_core(home: Home, clock: Clock) -> Core:
    """Return a core for the data as it is, without creating or migrating anything."""
    return Core(home, clock, load_features())


def open_core(home: Home, clock: Clock) -> Core:
    """Return a core whose home folder exists and whose tables are up to date."""
    home.prepare()
    core = attach_core(home, clock)
    migrate = partial(schema.bring_up_to_date, core.engine, home, core.settings, clock.now())
    reserve.draw_on(home, migrate)
    if reserve.disk_is_full(home):
        with suppress(OperationalError):  # Reading still works.
            core.claim_room()
    with core.write() as tx:
        if not tx.mark("instance"):
            tx.set_mark("instance", os.urandom(6).hex())
    return core
