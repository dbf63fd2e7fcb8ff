"""Loaded once by the fork server, so that no test's worker or Radicale spends seconds importing."""

import asyncio

import radicale.__main__  # noqa: F401

import tests.support.ivy  # noqa: F401
import workers.worker  # noqa: F401
from bot.agent.models import gateway
from config.providers import Endpoint
from tests.support import economy
from tests.support.model import Model


async def _rehearse():
    """litellm imports and builds much only in its first call."""
    await gateway.warm_up()
    from bot.agent.models import litellm_client

    async with Model() as model:
        model.will_call("rehearse")
        endpoint = Endpoint("openai/stand-in", api_base=model.url, api_key=model.key)
        request = {"messages": [{"role": "user", "content": "Hi"}]}
        await litellm_client.call(endpoint, request, seconds=60)
        await gateway.close()


economy.trust_one_authority()
economy.share_compiled_sql()
economy.skip_syncing()
asyncio.run(_rehearse())
economy.collect_seldom()
