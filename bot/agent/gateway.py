"""The one way to a model: tier, fallback, and a reservation before every call."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bot.agent.prompt import (
    Answer,
    Completion,
    Content,
    Entry,
    ModelFailure,
    Refusal,
    Trouble,
    Vectors,
)
from bot.agent.runs import Run
from bot.agent.wire import to_wire
from config import lazy
from config.core import Tx
from config.i18n import _
from config.providers import Endpoint, Tier
from config.settings import Settings
from config.tables import runs
from guard import budget, outbox, secrets, storage
from guard.budget import CapReached, Usage

Result = Completion | ModelFailure | CapReached

MAX_TOKENS = 4096
_CLIENT = "bot.agent.litellm_client"
_BYTES_PER_TOKEN = 2  # Prose has about 4. A reservation has to err on the high side.
_TOKENS_PER_PICTURE = 3500
_CACHE_WRITE_SURCHARGE = 1.25
_PASSING = (Trouble.BUSY, Trouble.UNREACHABLE)
_STAND_INS = {Tier.FAST: Tier.STANDARD, Tier.STANDARD: Tier.FAST, Tier.DEEP: Tier.STANDARD}


async def warm_up() -> None:
    # Without these, importing litellm downloads files and reads any `.env` it finds.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    await lazy.load(_CLIENT)


def is_warm() -> bool:
    return lazy.loaded(_CLIENT) is not None


def token_prices(model: str) -> tuple[float, float] | None:
    """Dollars for one uncached token in and one out. None if unknown, or before `warm_up`."""
    client = lazy.loaded(_CLIENT)
    if not client or client.price(model, 1, 1) is None:
        return None
    return client.price(model, 1, 0), client.price(model, 0, 1)


async def close() -> None:
    """Close litellm's connections before their event loop ends."""
    if client := lazy.loaded(_CLIENT):
        await client.close()


async def complete(
    run: Run,
    settings: Settings,
    tier: Tier,
    prompt: Sequence[Entry],
    tools: Sequence[dict[str, Any]] = (),
) -> Result:
    """Try the tier's model, then its fallbacks, then once more those whose trouble may pass."""
    if not (candidates := _candidates(settings, tier)):
        return ModelFailure(Trouble.NO_MODEL)
    await warm_up()
    from bot.agent.litellm_client import is_blind

    if any(entry.must_be_seen for entry in prompt):
        everyone = dict.fromkeys([*candidates, *settings.tiers().values()])
        if not (sighted := [each for each in everyone if not is_blind(each.model)]):
            return ModelFailure(Trouble.BLIND, candidates[0].model)
        candidates = sighted
    texts = [entry.text for entry in prompt] + [
        c.arguments for entry in prompt for c in entry.calls
    ]
    if secrets.holds_secret("\n".join(texts), settings):
        prompt = [_screened(entry, settings) for entry in prompt]
    failures: dict[Endpoint, ModelFailure] = {}
    for endpoint in candidates * 2:
        if earlier := failures.get(endpoint):
            if earlier.trouble not in _PASSING:
                continue
            await asyncio.sleep(run.core.clock.tick)
        result = await _attempt(run, endpoint, prompt, tools, settings.model_timeout)
        if isinstance(result, CapReached) and failures:
            break  # The fallback is too dear; the owner should hear why it was needed.
        if not isinstance(result, ModelFailure):
            for failure in failures.values():  # The fallback would hide it for good.
                if failure.trouble is Trouble.KEY:
                    _tell_of_key(run, "model", failure.advice())
            return result
        failures[endpoint] = result
    return failures[candidates[0]]


def _tell_of_key(run: Run, service: str, advice: str) -> None:
    with run.core.write() as tx:
        outbox.alert(tx, f"{service}:{Trouble.KEY}", f"⚠️ {advice}")


def _screened(entry: Entry, settings: Settings) -> Entry:
    calls = (replace(c, arguments=secrets.redact(c.arguments, settings)) for c in entry.calls)
    return replace(entry, text=secrets.redact(entry.text, settings), calls=tuple(calls))


def _candidates(settings: Settings, tier: Tier) -> list[Endpoint]:
    tiers = settings.tiers()
    chain = (tiers.get(tier), settings.fallback(), tiers.get(_STAND_INS[tier]))
    return list(dict.fromkeys(filter(None, chain)))


async def _attempt(
    run: Run,
    endpoint: Endpoint,
    prompt: Sequence[Entry],
    tools: Sequence[dict[str, Any]],
    seconds: float,
) -> Result:
    from bot.agent import litellm_client

    without_pictures = [
        to_wire(replace(e, pictures=()) if e.pictures else e, endpoint.model) for e in prompt
    ]
    pictures = (
        0 if litellm_client.is_blind(endpoint.model) else sum(len(e.pictures) for e in prompt)
    )
    request: dict[str, Any] = {
        "messages": without_pictures,
        "max_tokens": MAX_TOKENS,
        **({"tools": list(tools)} if tools else {}),
    }
    tokens_in = len(json.dumps(request, ensure_ascii=False).encode()) // _BYTES_PER_TOKEN
    tokens_in += pictures * _TOKENS_PER_PICTURE
    if pictures:
        request["messages"] = [to_wire(entry, endpoint.model) for entry in prompt]
    dollars = litellm_client.price(
        endpoint.model, round(tokens_in * _CACHE_WRITE_SURCHARGE), MAX_TOKENS
    )
    worst = Usage(tokens_in, MAX_TOKENS, dollars)
    result = await _metered(
        run, endpoint, worst, lambda: litellm_client.call(endpoint, request, seconds)
    )
    if pictures and result == ModelFailure(Trouble.REJECTED, endpoint.model):
        return ModelFailure(Trouble.BLIND, endpoint.model)
    return result


async def transcribe(
    run: Run, endpoint: Endpoint, name: str, content: bytes, seconds: float
) -> str | ModelFailure | CapReached:
    await warm_up()
    from bot.agent import litellm_client

    usage = litellm_client.usage_for_speech(endpoint.model, seconds)
    limit = run.core.settings.model_timeout
    call = partial(litellm_client.transcribe, endpoint, (name, content), usage, limit)
    result = await _metered(run, endpoint, usage, call)
    if isinstance(result, ModelFailure) and result.trouble in _PASSING:
        await asyncio.sleep(run.core.clock.tick)
        result = await _metered(run, endpoint, usage, call)
    return result.text if isinstance(result, Completion) else result


async def embed(
    run: Run, endpoint: Endpoint, texts: Sequence[str], seconds: float
) -> Vectors | ModelFailure | CapReached:
    """No fallback: the vectors of two models cannot be compared."""
    await warm_up()
    from bot.agent import litellm_client

    texts = [secrets.redact(text, run.core.settings) for text in texts]
    tokens = sum(len(text.encode()) // _BYTES_PER_TOKEN + 1 for text in texts)
    worst = litellm_client.usage_for_embedding(endpoint.model, tokens)
    call = partial(litellm_client.embed, endpoint, texts, seconds)
    result = await _metered(run, endpoint, worst, call)
    settings, refused = run.core.settings, ModelFailure(Trouble.KEY, endpoint.model)
    if result == refused and endpoint == settings.embedder():  # Not one that set-up is trying.
        if any(tier.api_key == endpoint.api_key for tier in settings.tiers().values()):
            _tell_of_key(run, "model", refused.advice())
        else:
            text = _(
                "The provider of `{model}` does not accept my key. "
                "Run `ivy setup memory` to enter a new one."
            )
            _tell_of_key(run, "embedding", text.format(model=endpoint.model))
    return result


async def paint(run: Run, endpoint: Endpoint, prompt: str) -> bytes | ModelFailure | CapReached:
    """One picture, empty if the provider sent none. No retry: a picture is dear."""
    await warm_up()
    from bot.agent import litellm_client

    settings = run.core.settings
    prompt = secrets.redact(prompt, settings)
    worst = litellm_client.usage_for_image(endpoint.model, len(prompt.encode()) // _BYTES_PER_TOKEN)
    call = partial(litellm_client.paint, endpoint, prompt, settings.model_timeout)
    return await _metered(run, endpoint, worst, call)


async def _metered(
    run: Run,
    endpoint: Endpoint,
    worst: Usage,
    call: Callable[[], Awaitable[Answer[Content] | Refusal]],
) -> Content | ModelFailure | CapReached:
    with run.write() as tx:
        charge = budget.reserve(tx, tx.get(runs, run.id), endpoint.model, worst)
    if isinstance(charge, CapReached):
        return charge
    reply = await call()

    def account(tx: Tx) -> None:
        if reply.usage:
            budget.settle(tx, charge, reply.usage)
        elif isinstance(reply, Refusal) and not reply.maybe_billed:
            budget.release(tx, charge)

    # Not fenced: the money is spent even if the run was stopped.
    await storage.insist(run.core, account)
    if isinstance(reply, Refusal):
        return ModelFailure(reply.trouble, endpoint.model)
    return reply.content
