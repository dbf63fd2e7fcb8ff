"""The gateway's use of litellm. Importing this takes seconds: go through `gateway`."""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx
import litellm
from litellm import exceptions

from bot.agent.prompt import Completion, ToolCall, Trouble
from config.providers import Endpoint
from config.text import storable
from guard.budget import Usage

log = logging.getLogger(__name__)

litellm.suppress_debug_info = True
litellm.drop_params = True

_OLLAMA_CONTEXT = 16_384  # Its default is so small that it would silently cut the prompt.


@dataclass(frozen=True)
class Answer:
    completion: Completion
    usage: Usage | None


@dataclass(frozen=True)
class Refusal:
    trouble: Trouble
    maybe_billed: bool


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


async def call(endpoint: Endpoint, request: dict[str, Any], seconds: float) -> Answer | Refusal:
    if endpoint.model.startswith("ollama"):
        request = {**request, "num_ctx": _OLLAMA_CONTEXT}
    try:
        async with asyncio.timeout(seconds):
            response = await litellm.acompletion(
                model=endpoint.model,
                api_key=endpoint.api_key,
                api_base=endpoint.api_base,
                timeout=seconds,
                max_retries=0,  # A retry is a new call, and needs its own reservation.
                **request,
            )
        return Answer(_completion(endpoint.model, response), _usage(endpoint.model, response))
    except Exception as error:  # litellm's errors share no base class.
        refusal = _refusal(error)
        log.warning("%s: %s (%s)", endpoint.model, refusal.trouble, type(error).__name__)
        return refusal


async def close() -> None:
    await litellm.close_litellm_async_clients()  # type: ignore[attr-defined, no-untyped-call]


def _completion(model: str, response: Any) -> Completion:
    choice = response.choices[0]
    calls = tuple(
        ToolCall(call.id, storable(call.function.name or ""), storable(call.function.arguments))
        for call in choice.message.tool_calls or ()
    )
    reasoning = {
        field: value
        for field in ("thinking_blocks", "reasoning_content")
        if calls and (value := getattr(choice.message, field, None))
    }
    return Completion(
        storable(choice.message.content or ""),
        calls,
        truncated=choice.finish_reason == "length",
        reasoning={model: reasoning} if reasoning else None,
    )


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
    return Usage(usage.prompt_tokens, usage.completion_tokens, dollars, cached)


def _refusal(error: Exception) -> Refusal:
    # litellm reports a refused or dropped connection as a 500; only the causes tell them apart.
    for cause in _causes(error):
        if isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout):
            return Refusal(Trouble.UNREACHABLE, maybe_billed=False)
    if isinstance(error, TimeoutError | exceptions.Timeout):
        return Refusal(Trouble.TIMEOUT, maybe_billed=True)
    if any(isinstance(cause, httpx.TransportError) for cause in _causes(error)):
        return Refusal(Trouble.UNREACHABLE, maybe_billed=True)
    status = getattr(error, "status_code", None)
    return Refusal(_trouble(error, status), maybe_billed=status is None)


def _trouble(error: Exception, status: int | None) -> Trouble:
    words = str(error).lower()
    if isinstance(error, exceptions.ContextWindowExceededError):
        return Trouble.TOO_LONG
    if isinstance(error, exceptions.ContentPolicyViolationError):
        return Trouble.DECLINED
    if status == 402 or any(sign in words for sign in ("insufficient_quota", "credit balance")):
        return Trouble.CREDIT
    if status in (401, 403) or "api_key" in words:
        return Trouble.KEY
    if status == 404 or "provider not provided" in words:
        return Trouble.UNKNOWN_MODEL
    return Trouble.BUSY if status and (status == 429 or status >= 500) else Trouble.REJECTED


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _depth in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__
