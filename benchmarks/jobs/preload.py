"""Loaded once by the fork server, so that no worker or Radicale spends seconds importing."""

import asyncio
import logging

import radicale.__main__  # noqa: F401

import benchmarks.jobs.world  # noqa: F401
import workers.worker  # noqa: F401
from bot.agent.models import gateway

logging.getLogger("radicale").disabled = True  # It announces its log level at each start.
asyncio.run(gateway.warm_up())
