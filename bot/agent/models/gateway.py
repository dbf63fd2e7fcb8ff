"""The one way to a model: tier, fallback, and a reservation before every call."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bot.agent.models import outages, prices, schemas
from bot.agent.models.prompt import (
    LONG_ANSWER,
    PASSING,
    SHORT_ANSWER,
    Answer,
    Completion,
    Content,
    Entry,
    FailureCause,
    ModelFailure,
    Refusal,
    Vectors,
)
from bot.agent.models.wire import to_wire
from bot.agent.runs import Run
from bot.system import lazy
from config.core import Core, Tx
from config.i18n import _
from config.providers import Endpoint, Tier
from config.settings import Settings
from config.tables import RunRow, runs
from guard import budget, outbox, secrets, storage
from guard.budget import CapReached, Usage

Result = Completion | ModelFailure | CapReached

_CLIENT = "bot.agent.models.litellm_client"
_BYTES_PER_TOKEN = 2  # Prose has about 4. A reservation has to err on the high side.
_TOKENS_PER_PICTURE = 3500
_CACHE_WRITE_SURCHARGE = 1.25
_SHORTEST_ANSWER = 1024
_WORTH_ANOTHER_TRY = (FailureCause.BUSY, FailureCause.UNREACHABLE)
_STAND_INS = {Tier.FAST: Tier.STANDARD, Tier.STANDARD: Tier.FAST, Tier.DEEP: Tier.STANDARD}


@dataclass(frozen=True)
class _Request:
    prompt: Sequence[Entry]
    tools: Sequence[dict[str, Any]]
    is_long: bool


async def warm_up() -> None:
    # Without these, importing litellm downloads files and reads any `.env` it finds.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    await lazy.load(_CLIENT)


async def keep_warm(core: Core) -> None:
    """Load litellm once a model is configured, so that the first message need not wait for it."""
    async for _tick in core.ticks():
        if core.settings.tiers():
            await warm_up()


def is_warm() -> bool:
    return lazy.loaded(_CLIENT) is not None


def token_prices(model: str) -> tuple[float, float] | None:
    """Return dollars per uncached token in and out. None if unknown, or before `warm_up`."""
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
    """Try the tier's model, then its fallbacks, then once more those that were briefly away."""
    if not (candidates := _candidates(settings, tier)):
        return ModelFailure(FailureCause.NO_MODEL)
    await warm_up()
    from bot.agent.models.litellm_client import is_blind

    if any(entry.must_be_seen for entry in prompt):
        everyone = dict.fromkeys([*candidates, *settings.tiers().values()])
        if not (sighted := [each for each in everyone if not is_blind(each.model)]):
            return ModelFailure(FailureCause.BLIND, candidates[0].model)
        candidates = sighted
    texts = [entry.text for entry in prompt] + [
        c.arguments for entry in prompt for c in entry.calls
    ]
    if secrets.holds_secret("\n".join(texts), settings):
        prompt = [_screened(entry, settings) for entry in prompt]
    with run.core.read() as tx:
        row = tx.get(runs, run.id)
    request = _Request(prompt, tools, is_long=tier is not Tier.FAST or row.task_id is not None)
    failures: dict[Endpoint, ModelFailure] = {}
    for endpoint in candidates * (1 if row.failing_since else 2):
        if earlier := failures.get(endpoint):
            if earlier.retry_at or earlier.trouble not in _WORTH_ANOTHER_TRY:
                continue
            await asyncio.sleep(run.core.clock.tick)
        result = await _attempt(run, row, settings, endpoint, request)
        if isinstance(result, CapReached) and failures:
            break  # The fallback is too dear; the owner should hear why it was needed.
        if not isinstance(result, ModelFailure):
            for failure in failures.values():  # The fallback would hide it for good.
                if failure.trouble is FailureCause.KEY:
                    _tell_of_key(run, "model", failure.advice())
            return result
        failures[endpoint] = result
    asked = [each.retry_at for each in failures.values() if each.trouble in PASSING]
    soonest = min(filter(None, asked), default=None) if all(asked) else None
    return replace(failures[candidates[0]], retry_at=soonest)


def _tell_of_key(run: Run, service: str, advice: str) -> None:
    with run.core.write() as tx:
        outbox.alert(tx, f"{service}:{FailureCause.KEY}", f"⚠️ {advice}")


def _screened(entry: Entry, settings: Settings) -> Entry:
    calls = (replace(c, arguments=secrets.redact(c.arguments, settings)) for c in entry.calls)
    return replace(entry, text=secrets.redact(entry.text, settings), calls=tuple(calls))


def _candidates(settings: Settings, tier: Tier) -> list[Endpoint]:
    tiers = settings.tiers()
    chain = (tiers.get(tier), settings.fallback(), tiers.get(_STAND_INS[tier]))
    return list(dict.fromkeys(filter(None, chain)))


async def _attempt(
    run: Run, row: RunRow, settings: Settings, endpoint: Endpoint, request: _Request
) -> Result:
    """Ask one model, and once more if it wants a lower output limit."""
    from bot.agent.models import litellm_client

    model = endpoint.model
    body, tokens_in = _body(request, model)

    def worst(tokens_out: int) -> Usage:
        dollars = litellm_client.price(model, round(tokens_in * _CACHE_WRITE_SURCHARGE), tokens_out)
        return Usage(tokens_in, tokens_out, dollars)

    if model.startswith("ollama"):
        body["num_ctx"] = settings.ollama_context
        # Older servers cut a prompt whatever they are told. `tokens_in` is twice the likely size.
        if tokens_in / 2 + _SHORTEST_ANSWER > settings.ollama_context:
            return ModelFailure(FailureCause.TOO_LONG, model)
    limit = LONG_ANSWER if request.is_long else SHORT_ANSWER
    with run.core.read() as tx:
        # Near a cap a shorter answer is better than none. Half is left for runs beside this one.
        while limit > SHORT_ANSWER and budget.would_break(
            tx, row, prices.estimate(tx, model, worst(2 * limit))
        ):
            limit = max(limit * 3 // 4, SHORT_ANSWER)
    limit = min(limit, litellm_client.longest_answer(model) or limit)

    async def ask(limit: int) -> Completion | Refusal | CapReached:
        seconds = settings.model_timeout * (2 if limit > SHORT_ANSWER else 1)
        call = partial(litellm_client.call, endpoint, {**body, "max_tokens": limit}, seconds)
        return await _reserved(run, endpoint, worst(limit), call)

    result = await ask(limit)
    if isinstance(result, Refusal) and _SHORTEST_ANSWER <= result.fitting_answer < limit:
        result = await ask(result.fitting_answer)
    return _failure(run, endpoint, result) if isinstance(result, Refusal) else result


def _body(request: _Request, model: str) -> tuple[dict[str, Any], int]:
    """Return the request for litellm, and the most tokens that it may come to."""
    from bot.agent.models.litellm_client import is_blind

    words = [replace(each, pictures=()) if each.pictures else each for each in request.prompt]
    body: dict[str, Any] = {"messages": to_wire(words, model)}
    if request.tools:
        body["tools"] = [schemas.for_model(tool, model) for tool in request.tools]
    tokens = len(json.dumps(body, ensure_ascii=False).encode()) // _BYTES_PER_TOKEN
    pictures = 0 if is_blind(model) else sum(len(each.pictures) for each in request.prompt)
    if pictures:
        body["messages"] = to_wire(request.prompt, model)
    return body, tokens + pictures * _TOKENS_PER_PICTURE


async def transcribe(
    run: Run, endpoint: Endpoint, name: str, content: bytes, seconds: float
) -> str | ModelFailure | CapReached:
    await warm_up()
    from bot.agent.models import litellm_client

    usage = litellm_client.usage_for_speech(endpoint.model, seconds)
    limit = run.core.settings.model_timeout
    call = partial(litellm_client.transcribe, endpoint, (name, content), usage, limit)
    result = await _metered(run, endpoint, usage, call)
    return result.text if isinstance(result, Completion) else result


async def embed(
    run: Run, endpoint: Endpoint, texts: Sequence[str], seconds: float
) -> Vectors | ModelFailure | CapReached:
    """Return a vector for each text. No fallback: two models' vectors cannot be compared."""
    await warm_up()
    from bot.agent.models import litellm_client

    texts = [secrets.redact(text, run.core.settings) for text in texts]
    tokens = sum(len(text.encode()) // _BYTES_PER_TOKEN + 1 for text in texts)
    worst = litellm_client.usage_for_embedding(endpoint.model, tokens)
    call = partial(litellm_client.embed, endpoint, texts, seconds)
    result = await _metered(run, endpoint, worst, call)
    settings, refused = run.core.settings, ModelFailure(FailureCause.KEY, endpoint.model)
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
    """Return one picture, empty if the provider sent none. It costs too much to retry."""
    await warm_up()
    from bot.agent.models import litellm_client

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
    result = await _reserved(run, endpoint, worst, call)
    return _failure(run, endpoint, result) if isinstance(result, Refusal) else result


def _failure(run: Run, endpoint: Endpoint, refusal: Refusal) -> ModelFailure:
    with run.core.read() as tx:
        retry_at = outages.retry_after(tx, endpoint.model)
    return ModelFailure(refusal.trouble, endpoint.model, retry_at)


async def _reserved(
    run: Run,
    endpoint: Endpoint,
    worst: Usage,
    call: Callable[[], Awaitable[Answer[Content] | Refusal]],
) -> Content | Refusal | CapReached:
    """Make a call under a reservation, unless the provider has asked Ivy to wait."""
    model = endpoint.model
    with run.write() as tx:
        if outages.retry_after(tx, model):
            return Refusal(FailureCause.BUSY, maybe_billed=False)
        charge = budget.reserve(tx, tx.get(runs, run.id), model, prices.estimate(tx, model, worst))
    if isinstance(charge, CapReached):
        return charge
    reply = await call()

    def account(tx: Tx) -> None:
        if reply.usage:
            budget.settle(tx, charge, reply.usage)
            if worst.dollars is None:
                prices.learn(tx, model, reply.usage)
        elif isinstance(reply, Refusal):
            if not reply.maybe_billed:
                budget.release(tx, charge)
            elif reply.trouble in PASSING:
                budget.settle_unanswered(tx, charge)
            if reply.retry_after:
                outages.note_retry_after(tx, model, reply.retry_after)

    # Not fenced: the money is spent even if the run was stopped.
    await storage.commit_with_retry(run.core, account)
    return reply if isinstance(reply, Refusal) else reply.content
