"""The gateway's use of litellm. Importing this takes seconds: go through `gateway`."""

import asyncio
import base64
import logging
import math
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import asdict, replace
from functools import cache, partial
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import httpx
import litellm
from litellm import exceptions

from bot.agent.models import provider_errors
from bot.agent.models.prompt import (
    Completion,
    Content,
    FailedCall,
    FailureCause,
    ModelResponse,
    ToolCall,
    Vectors,
)
from config.providers import Endpoint, provider_of
from config.text import storable
from guard.budget import Usage

try:
    from litellm._internal_context import is_internal_call as _unlogged
except ImportError:  # It is private, and saves only time.
    _unlogged = ContextVar("unlogged")  # type: ignore[misc]

log = logging.getLogger(__name__)

litellm.suppress_debug_info = True
litellm.drop_params = True
# Embedding takes `max_retries=0` for unset.
litellm.DEFAULT_MAX_RETRIES = 0  # type: ignore[attr-defined]

_SPEECH_TOKENS_PER_SECOND = (32, 6)  # In and out, for models that are billed by the token.
# Not OpenAI's `reasoning_items`: it accepts a history without them.
_REASONING = ("thinking_blocks", "reasoning_content", "reasoning_details")
_MOST_IMAGE_TOKENS = 8000
_UNPRICED_IMAGE_TOKENS = 100_000  # Weighs as much as ten cents against a task's budget.
_OPENAI_HOST = "api.openai.com"


@cache
def _is_priced(model: str) -> bool:
    if model.startswith("ollama"):  # litellm would ask the server, and then answer "free".
        return False
    try:
        return all(litellm.cost_per_token(model, prompt_tokens=1, completion_tokens=1))
    except Exception:  # An unknown model raises a bare Exception.
        return False


def price(model: str, tokens_in: int, tokens_out: int) -> float | None:
    if not _is_priced(model):
        return None
    return sum(litellm.cost_per_token(model, prompt_tokens=tokens_in, completion_tokens=tokens_out))


@cache
def _facts(model: str) -> Mapping[str, Any]:
    """Return what litellm's bundled table says of a model; nothing for an unknown or local one."""
    try:
        return {} if model.startswith("ollama") else litellm.get_model_info(model)
    except Exception:  # An unknown model raises a bare Exception.
        return {}


def longest_answer(model: str) -> int | None:
    return _facts(model).get("max_output_tokens")


def is_blind(model: str) -> bool:
    """True if the model is known to take no pictures."""
    return _is_priced(model) and not _facts(model).get("supports_vision")


def usage_for_speech(model: str, seconds: float) -> Usage:
    """Return the usage of a transcription. Providers bill by length, which is known beforehand."""
    tokens_in, tokens_out = (math.ceil(seconds * rate) for rate in _SPEECH_TOKENS_PER_SECOND)
    if per_second := _facts(model).get("input_cost_per_second"):
        return Usage(0, 0, math.ceil(seconds) * per_second)
    return Usage(tokens_in, tokens_out, price(model, tokens_in, tokens_out))


def usage_for_embedding(model: str, tokens: int) -> Usage:
    rate = _facts(model).get("input_cost_per_token")
    return Usage(tokens, 0, tokens * rate if rate else None)


def usage_for_image(model: str, tokens_in: int, tokens_out: int = 0) -> Usage:
    """Return a picture's usage. Without `tokens_out`, the most that one of usual size may cost."""
    facts = _facts(model)
    prompt = tokens_in * (facts.get("input_cost_per_token") or 0)
    each = max(facts.get(f"{side}_cost_per_image") or 0 for side in ("input", "output"))
    if (rate := facts.get("output_cost_per_image_token")) and (tokens_out or not each):
        tokens_out = tokens_out or _MOST_IMAGE_TOKENS
        return Usage(tokens_in, tokens_out, prompt + tokens_out * rate)
    if each:
        return Usage(tokens_in, tokens_out, prompt + each)
    return Usage(tokens_in, _UNPRICED_IMAGE_TOKENS, None)


async def call(
    endpoint: Endpoint, request: dict[str, Any], seconds: float
) -> ModelResponse[Completion] | FailedCall:
    if endpoint.model.startswith("ollama"):
        # Or it would silently drop the first messages of a long prompt.
        request = {**request, "extra_body": {"truncate": False, "shift": False}}
    elif _has_openais_defaults(endpoint):
        request = _unstored_and_lax(request)

    async def ask() -> ModelResponse[Completion] | FailedCall:
        send = partial(litellm.acompletion, **_reach(endpoint, seconds), **request)
        try:
            response = await send()
        except exceptions.BadRequestError as error:
            # Claude takes its thoughts back only after the very same prompt, and ours holds the
            # time and the open objects. A refusal is free, so the reservation still covers this.
            if "bound to a different conversation" not in str(error):
                raise
            response = await send(messages=list(map(_without_reasoning, request["messages"])))
        usage = _usage(endpoint.model, response)
        if response.choices[0].finish_reason == "content_filter":
            return FailedCall(FailureCause.DECLINED, maybe_billed=True, usage=usage)
        return ModelResponse(_completion(endpoint.model, request, response), usage)

    return await _tried(endpoint, ask, seconds, request.get("max_tokens", 0))


async def transcribe(
    endpoint: Endpoint, file: tuple[str, bytes], usage: Usage, seconds: float
) -> ModelResponse[Completion] | FailedCall:
    async def ask() -> ModelResponse[Completion]:
        response = await litellm.atranscription(**_reach(endpoint, seconds), file=file)
        return ModelResponse(
            Completion(response.text or "", (), truncated=False, reasoning=None), usage
        )

    return await _tried(endpoint, ask, seconds)


async def embed(
    endpoint: Endpoint, texts: list[str], seconds: float
) -> ModelResponse[Vectors] | FailedCall:
    async def ask() -> ModelResponse[Vectors]:
        response = await litellm.aembedding(**_reach(endpoint, seconds), input=texts)
        items = sorted(response.data, key=lambda item: item["index"])
        vectors = [list(map(float, item["embedding"])) for item in items]
        if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1 or not vectors[0]:
            raise ValueError("not one vector for each text")
        tokens = getattr(response.usage, "prompt_tokens", 0)
        usage = _as_billed(usage_for_embedding(endpoint.model, tokens or 0), response.usage)
        return ModelResponse(vectors, usage if tokens else None)

    return await _tried(endpoint, ask, seconds)


async def paint(
    endpoint: Endpoint, prompt: str, seconds: float
) -> ModelResponse[bytes] | FailedCall:
    # These answer with a link unless told otherwise; OpenAI's newer models refuse the option.
    linking = "dall-e" in endpoint.model or endpoint.model.startswith("xai/")
    # In the body, as litellm would drop it as an argument.
    options = {"extra_body": {"response_format": "b64_json"}} if linking else {}

    async def ask() -> ModelResponse[bytes]:
        response: Any = await litellm.aimage_generation(
            prompt=prompt, **_reach(endpoint, seconds), **options
        )
        content = base64.b64decode(response.data[0].b64_json or "") if response.data else b""
        tokens = (getattr(response.usage, f"{side}_tokens", 0) or 0 for side in ("input", "output"))
        return ModelResponse(content, usage_for_image(endpoint.model, *tokens))

    return await _tried(endpoint, ask, seconds)


def _reach(endpoint: Endpoint, seconds: float) -> dict[str, Any]:
    if endpoint.model.startswith("ollama"):
        # litellm would ask the server about a model that it does not know, and block the loop.
        provider = provider_of(endpoint.model)
        free = {"litellm_provider": provider, "input_cost_per_token": 0, "output_cost_per_token": 0}
        litellm.model_cost.setdefault(endpoint.model, free)
    # No retries here: a retry is a new call, and needs its own reservation.
    return {**asdict(endpoint), "timeout": seconds, "max_retries": 0}


def _has_openais_defaults(endpoint: Endpoint) -> bool:
    """Whether it is OpenAI's own server, or litellm may use the Responses API for it."""
    model, provider = endpoint.model, provider_of(endpoint.model)
    on_azure = provider == "azure" or model.startswith("azure_ai/gpt-")
    if on_azure or "/responses/" in model or _facts(model).get("mode") == "responses":
        return True
    base = endpoint.api_base or os.environ.get("OPENAI_BASE_URL") or f"https://{_OPENAI_HOST}"
    return provider == "openai" and f".{urlsplit(base).hostname}".endswith(f".{_OPENAI_HOST}")


def _unstored_and_lax(request: dict[str, Any]) -> dict[str, Any]:
    """Tell OpenAI not to store the exchange, and not to make optional arguments required."""
    tools = [
        {**tool, "function": {**tool["function"], "strict": False}}
        for tool in request.get("tools", ())
    ]
    return {**request, "store": False, **({"tools": tools} if tools else {})}


async def _tried(
    endpoint: Endpoint,
    ask: Callable[[], Awaitable[ModelResponse[Content] | FailedCall]],
    seconds: float,
    max_tokens: int = 0,
) -> ModelResponse[Content] | FailedCall:
    _unlogged.set(True)  # Or litellm builds a log record that nobody reads, ahead of the reply.
    try:
        async with asyncio.timeout(seconds):
            return await ask()
    except Exception as error:  # litellm's errors share no base class.
        refusal = _refusal(error, max_tokens)
        log.warning("%s: %s (%s)", endpoint.model, refusal.cause, type(error).__name__)
        return refusal


async def close() -> None:
    await litellm.close_litellm_async_clients()  # type: ignore[attr-defined]


def _without_reasoning(message: Mapping[str, Any]) -> dict[str, Any]:
    return {field: value for field, value in message.items() if field not in _REASONING}


def _completion(model: str, request: Mapping[str, Any], response: Any) -> Completion:
    choice = response.choices[0]
    calls = tuple(
        ToolCall(
            call.id or "", storable(call.function.name or ""), storable(call.function.arguments)
        )
        for call in choice.message.tool_calls or ()
    )
    extras = getattr(choice.message, "provider_specific_fields", None) or {}
    reasoning = {
        field: value
        for field in _REASONING
        if calls and (value := getattr(choice.message, field, None) or extras.get(field))
    }
    return Completion(
        storable(choice.message.content or ""),
        calls,
        truncated=_is_cut_off(request, response),
        reasoning={model: reasoning} if reasoning else None,
    )


def _is_cut_off(request: Mapping[str, Any], response: Any) -> bool:
    """True if the answer hit its limit. For Gemini and Ollama litellm hides that after calls."""
    choice = response.choices[0]
    extras = getattr(choice, "provider_specific_fields", None) or {}
    if choice.finish_reason == "length" or extras.get("native_finish_reason") == "MAX_TOKENS":
        return True
    if not (choice.message.tool_calls and "num_ctx" in request):
        return False
    room = min(request["max_tokens"], request["num_ctx"] - response.usage.prompt_tokens)
    return bool(response.usage.completion_tokens >= room)


def _usage(model: str, response: Any) -> Usage | None:
    usage = getattr(response, "usage", None)
    if not usage or not usage.prompt_tokens:
        return None
    dollars = None
    if _is_priced(model):
        dollars = sum(
            litellm.cost_per_token(
                model, usage.prompt_tokens, usage.completion_tokens, usage_object=usage
            )
        )
    cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
    return _as_billed(Usage(usage.prompt_tokens, usage.completion_tokens, dollars, cached), usage)


def _as_billed(usage: Usage, reported: Any) -> Usage:
    """Put in the provider's own figure, where it gives one."""
    amounts = [getattr(reported, "cost", None)]
    if getattr(reported, "is_byok", False):  # OpenRouter's `cost` is then only its fee.
        amounts.append(
            (getattr(reported, "cost_details", None) or {}).get("upstream_inference_cost")
        )
    known = [each for each in amounts if isinstance(each, int | float) and 0 <= each < math.inf]
    return replace(usage, dollars=sum(known)) if known else usage


def _refusal(error: Exception, max_tokens: int) -> FailedCall:
    # litellm reports a refused or dropped connection as a 500; only the causes tell them apart.
    for cause in _causes(error):
        if isinstance(
            cause, httpx.ConnectError | httpx.ConnectTimeout | aiohttp.ClientConnectorError
        ):
            return FailedCall(FailureCause.UNREACHABLE, maybe_billed=False)
    answers = (it.response for it in _causes(error) if isinstance(it, httpx.HTTPStatusError))
    http = next(answers, None)
    if http is None and isinstance(error, TimeoutError | exceptions.Timeout):
        return FailedCall(FailureCause.TIMEOUT, maybe_billed=True)
    if any(isinstance(cause, httpx.TransportError) for cause in _causes(error)):
        return FailedCall(FailureCause.UNREACHABLE, maybe_billed=True)
    if isinstance(error, exceptions.ContentPolicyViolationError):
        return FailedCall(FailureCause.DECLINED, maybe_billed=False)
    if (status := getattr(error, "status_code", None)) is None:
        return FailedCall(FailureCause.REJECTED, maybe_billed=True)
    body, headers = f"{error} {getattr(error, 'body', None) or ''}", {}
    if http is not None:  # litellm drops the provider's code, and guesses a status from the words.
        status, body, headers = http.status_code, http.text or body, dict(http.headers)
    elif status < 400 or status == 422:  # A 200 that broke off, or a page from a proxy.
        status = 504
    refusal = provider_errors.read(status, body, headers, max_tokens)
    is_too_long = isinstance(error, exceptions.ContextWindowExceededError)
    if is_too_long and refusal.cause in (FailureCause.REJECTED, FailureCause.BUSY):
        return replace(refusal, cause=FailureCause.TOO_LONG)
    return refusal


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _depth in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__
