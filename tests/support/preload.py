"""Loaded once by the fork server, so that no test's worker or Radicale spends seconds importing."""

import asyncio
from importlib import import_module

import radicale.__main__  # noqa: F401

import tests.support.ivy  # noqa: F401
import workers.worker  # noqa: F401
from bot.agent import gateway
from tests.support import economy

economy.trust_one_authority()
economy.share_compiled_sql()
economy.skip_syncing()
asyncio.run(gateway.warm_up())
import_module("litellm.proxy.openai_files_endpoints.common_utils")  # As its first call would.
economy.collect_seldom()
