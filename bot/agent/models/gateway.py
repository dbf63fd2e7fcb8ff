"""The one way to a model: tier, fallback, and a reservation before every call."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic

from bot.agent.models import outages, prices, schemas
from bot.agent.models.prompt import (
    LONG_ANSWER,
    PASSING,
    SHORT_ANSWER,
    Completion,
    Content,
    Entry,
    FailedCall,
    FailureCause,
    ModelFailure,
    ModelResponse,
    Vectors,
)
from bot.agent.models.wire import to_wire
from bot.agent.runs import Run
from bot.system import lazy
from config.core import Core, Tx
from config.i18n import _
from config.providers import Endpoint, Tier
from config.settings import Settings
from config.tables import runs
from guard import budget, outbox, secrets, storage
from guard.budget import CapReached, Usage

Result = Completion | ModelFailure | CapReached
Keep = Callable[[Content, Tx], object]
"""Stores what a model has returned, in the transaction that settles its charge."""

_CLIENT = "bot.agent.models.litellm_client"
_BYTES_PER_TOKEN = 2  # Prose has about 4. A reservation has to err on the high side.
_TOKENS_PER_PICTURE = 3500
_CACHE_WRITE_SURCHARGE = 1.25
_SHORTEST_ANSWER = 1024
_WORTH_ANOTHER_TRY = (FailureCause.BUSY, FailureCause.UNREACHABLE)
_STAND_INS = {Tier.FAST: Tier.STANDARD, Tier.STANDARD: Tier.FAST, Tier.DEEP: Tier.STANDARD}


@dataclass(frozen=True)
class _Call(Generic[Content]):
    """A call whose worst case is reserved."""

    model: str
    worst: Usage
    charge: int
    make: Callable[[], Awaitable[ModelResponse[Content] | FailedCall]]


@dataclass(frozen=True)
class _Request:
    settings: Settings
    prompt: Sequence[Entry]
    tools: Sequence[dict[str, Any]]
    is_long: bool


@dataclass(frozen=True)
class Prepared:
    """A request, the models to try in order, and the call to the first of them."""

    request: _Request
    tries: Sequence[Endpoint]
    first: _Call[Completion] | FailedCall | CapReached


async def warm_up() -> None:
    # Without these, importing litellm downloads files and reads any `.env` it finds.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    await lazy.load(_CLIENT)


async def get_ready(settings: Settings) -> None:
    """Load what `prepare` needs."""
    if settings.tiers() or settings.fallback():
        await warm_up()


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
    """Ask the models of a tier: `prepare`, then `send`."""
    await get_ready(settings)
    with run.write() as tx:
        prepared = prepare(tx, run, settings, tier, prompt, tools)
    return await send(run, prepared)


def prepare(
    tx: Tx,
    run: Run,
    settings: Settings,
    tier: Tier,
    prompt: Sequence[Entry],
    tools: Sequence[dict[str, Any]],
) -> Prepared | ModelFailure:
    """Choose the models, and reserve the budget for the first call. Commit before `send`."""
    if not (candidates := _candidates(settings, tier)):
        return ModelFailure(FailureCause.NO_MODEL)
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
    row = tx.get(runs, run.id)
    request = _Request(settings, prompt, tools, tier is not Tier.FAST or row.task_id is not None)
    tries = candidates * (1 if row.failing_since else 2)
    return Prepared(request, tries, _reserve_answer(tx, run, tries[0], request))


async def send(run: Run, prepared: Prepared | ModelFailure, *keep: Keep[Completion]) -> Result:
    """Try the tier's model, then its fallbacks, then once more those that were briefly away."""
    if isinstance(prepared, ModelFailure):
        return prepared
    failures: dict[Endpoint, ModelFailure] = {}

    def tell_of_keys(_answer: Completion, tx: Tx) -> None:
        for failure in failures.values():  # The fallback would hide it for good.
            if failure.cause is FailureCause.KEY:
                _tell_of_key(tx, "model", failure.advice())

    call = prepared.first
    for endpoint in prepared.tries:
        if earlier := failures.get(endpoint):
            if earlier.retry_at or earlier.cause not in _WORTH_ANOTHER_TRY:
                continue
            await asyncio.sleep(run.core.clock.tick)
        if failures:
            with run.write() as tx:
                call = _reserve_answer(tx, run, endpoint, prepared.request)
        result = await _attempt(run, endpoint, prepared.request, call, [tell_of_keys, *keep])
        if isinstance(result, CapReached) and failures:
            break  # The fallback is too dear; the owner should hear why it was needed.
        if not isinstance(result, ModelFailure):
            return result
        failures[endpoint] = result
    asked = [each.retry_at for each in failures.values() if each.cause in PASSING]
    soonest = min(filter(None, asked), default=None) if all(asked) else None
    return replace(failures[prepared.tries[0]], retry_at=soonest)


def _tell_of_key(tx: Tx, service: str, advice: str) -> None:
    outbox.alert(tx, f"{service}:{FailureCause.KEY}", f"⚠️ {advice}")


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
    request: _Request,
    call: _Call[Completion] | FailedCall | CapReached,
    keep: Sequence[Keep[Completion]],
) -> Result:
    """Ask one model, and once more if it wants a lower output limit."""
    result = await _make(run, call, keep)
    limit = call.worst.tokens_out if isinstance(call, _Call) else 0
    if isinstance(result, FailedCall) and _SHORTEST_ANSWER <= result.fitting_answer < limit:
        with run.write() as tx:
            call = _reserve_answer(tx, run, endpoint, request, result.fitting_answer)
        result = await _make(run, call, keep)
    return _failure(run, endpoint, result) if isinstance(result, FailedCall) else result


def _reserve_answer(
    tx: Tx, run: Run, endpoint: Endpoint, request: _Request, most: int = LONG_ANSWER
) -> _Call[Completion] | FailedCall | CapReached:
    from bot.agent.models import litellm_client

    model, settings = endpoint.model, request.settings
    body, tokens_in = _body(request, model)

    def worst(tokens_out: int) -> Usage:
        dollars = litellm_client.price(model, round(tokens_in * _CACHE_WRITE_SURCHARGE), tokens_out)
        return Usage(tokens_in, tokens_out, dollars)

    if model.startswith("ollama"):
        body["num_ctx"] = settings.ollama_context
        # Older servers cut a prompt whatever they are told. `tokens_in` is twice the likely size.
        if tokens_in / 2 + _SHORTEST_ANSWER > settings.ollama_context:
            return FailedCall(FailureCause.TOO_LONG, maybe_billed=False)
    limit = LONG_ANSWER if request.is_long else SHORT_ANSWER
    # Near a cap a shorter answer is better than none. Half is left for runs beside this one.
    while limit > SHORT_ANSWER and budget.would_break(
        tx, tx.get(runs, run.id), prices.estimate(tx, model, worst(2 * limit))
    ):
        limit = max(limit * 3 // 4, SHORT_ANSWER)
    limit = min(limit, most, litellm_client.longest_answer(model) or limit)
    seconds = settings.model_timeout * (2 if limit > SHORT_ANSWER else 1)
    call = partial(litellm_client.call, endpoint, {**body, "max_tokens": limit}, seconds)
    return _reserve(tx, run, model, worst(limit), call)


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
            service, advice = "model", refused.advice()
        else:
            text = _(
                "The provider of `{model}` does not accept my key. "
                "Run `ivy setup memory` to enter a new one."
            )
            service, advice = "embedding", text.format(model=endpoint.model)
        with run.core.write() as tx:
            _tell_of_key(tx, service, advice)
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
    call: Callable[[], Awaitable[ModelResponse[Content] | FailedCall]],
) -> Content | ModelFailure | CapReached:
    with run.write() as tx:
        reserved = _reserve(tx, run, endpoint.model, worst, call)
    result = await _make(run, reserved)
    return _failure(run, endpoint, result) if isinstance(result, FailedCall) else result


def _failure(run: Run, endpoint: Endpoint, refusal: FailedCall) -> ModelFailure:
    with run.core.read() as tx:
        retry_at = outages.retry_after(tx, endpoint.model)
    return ModelFailure(refusal.cause, endpoint.model, retry_at)


def _reserve(
    tx: Tx,
    run: Run,
    model: str,
    worst: Usage,
    call: Callable[[], Awaitable[ModelResponse[Content] | FailedCall]],
) -> _Call[Content] | FailedCall | CapReached:
    """Reserve the budget for a call, unless the provider has asked Ivy to wait."""
    if outages.retry_after(tx, model):
        return FailedCall(FailureCause.BUSY, maybe_billed=False)
    charge = budget.reserve(tx, tx.get(runs, run.id), model, prices.estimate(tx, model, worst))
    return charge if isinstance(charge, CapReached) else _Call(model, worst, charge, call)


async def _make(
    run: Run, call: _Call[Content] | FailedCall | CapReached, keep: Sequence[Keep[Content]] = ()
) -> Content | FailedCall | CapReached:
    """Make a call if it is reserved, and settle its charge."""
    if not isinstance(call, _Call):
        return call
    model, charge, reply = call.model, call.charge, await call.make()

    def account(tx: Tx) -> None:
        if reply.usage:
            budget.settle(tx, charge, reply.usage)
            if call.worst.dollars is None:
                prices.learn(tx, model, reply.usage)
        elif isinstance(reply, FailedCall):
            if not reply.maybe_billed:
                budget.release(tx, charge)
            elif reply.cause in PASSING:
                budget.settle_unanswered(tx, charge)
            if reply.retry_after:
                outages.note_retry_after(tx, model, reply.retry_after)

    storing = (
        [] if isinstance(reply, FailedCall) else [partial(each, reply.content) for each in keep]
    )
    # `account` is not fenced: the money is spent even if the run was stopped.
    await storage.commit_together(run.core, account, *storing)
    return reply if isinstance(reply, FailedCall) else reply.content
