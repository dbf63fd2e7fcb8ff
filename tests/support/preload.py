"""Loaded once by the fork server, so that no test's worker spends seconds importing litellm."""

import asyncio

import workers.worker  # noqa: F401
from bot.agent import gateway
from tests.support import economy

economy.trust_one_authority()
asyncio.run(gateway.warm_up())
