"""What a provider's error answer means. The status says little: 429 may be an empty account."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from bot.agent.models.outages import PATIENCE
from bot.agent.models.prompt import SHORT_ANSWER, FailedCall, FailureCause

# The first that occurs in the body decides. Gemini's per-minute limit begins like OpenAI's empty
# account, and OpenRouter's daily quota mentions credits, so these have to be exact.
_SIGNS = {
    FailureCause.BAD_CALL: "tool_use_failed|malformed_function_call|error parsing tool call",
    FailureCause.CREDIT: (
        "insufficient_quota|credit balance|credits are depleted|all available credits"
    ),
    FailureCause.SPENDING_LIMIT: (
        "api usage limits|billing_hard_limit|spending (cap|limit)|spend alert|key limit exceeded"
    ),
    FailureCause.PLAN_TOO_SMALL: "request too large for",
    FailureCause.QUOTA: "per[ -]?day",
    FailureCause.KEY: "api_key|(incorrect|invalid) api key|api key (not valid|expired)",
    FailureCause.NO_ACCESS: "not have access to model|must be verified",
    FailureCause.NO_TOOLS: (
        "not support tools|support tool use|function calling is not enabled"
        "|tool calling` is not supported|enable-auto-tool-choice"
    ),
    FailureCause.MEMORY: "more system memory|runner .{0,80}out of memory",
    FailureCause.BLIND: "image input",
    FailureCause.TOO_LONG: (
        "context_length_exceeded|maximum (context|prompt) length"
        "|(exceeds|longer than) the (available )?context"
    ),
    FailureCause.UNKNOWN_MODEL: (
        "provider not provided|invalid model|not a valid model|model not (exist|found)"
    ),
    FailureCause.DECLINED: "content exists risk|input was flagged",
}
_STATUSES = {
    401: FailureCause.KEY,
    402: FailureCause.CREDIT,
    403: FailureCause.KEY,
    404: FailureCause.UNKNOWN_MODEL,
    408: FailureCause.BUSY,
    413: FailureCause.TOO_LONG,
    429: FailureCause.BUSY,
    498: FailureCause.BUSY,  # Groq, at capacity.
}
_GATEWAY_TIMEOUTS = (408, 504, 524)  # The model behind it may have answered all the same.
_ECHOES = ("input", "flagged_input", "failed_generation")  # Fields that quote the conversation.
_OVER_THE_LIMIT = re.compile(r"limit (\d{1,9}), requested (\d{1,9})")
_ABOUT_THE_ANSWER = re.compile(r"max_\w*tokens|in the (completion|output)")
_RETRY_DELAY = re.compile(r'"retrydelay":\s*"(\d{1,9})')


def read(status: int, body: str, headers: Mapping[str, str], max_tokens: int) -> FailedCall:
    """Classify an error answer to a request that allowed for `max_tokens` of output."""
    words = _without_echoes(body).lower()
    by_status = _STATUSES.get(status, FailureCause.BUSY if status >= 500 else FailureCause.REJECTED)
    cause = next((each for each, sign in _SIGNS.items() if re.search(sign, words)), by_status)
    if (
        cause is FailureCause.QUOTA and "retry-after" in headers
    ):  # Groq's day rolls on by the minute.
        cause = FailureCause.BUSY
    wait = _retry_after(headers, words) if cause is FailureCause.BUSY else 0
    if wait > PATIENCE.total_seconds() and status == 429:
        return FailedCall(FailureCause.QUOTA, maybe_billed=False)
    fitting = 0
    if cause is FailureCause.PLAN_TOO_SMALL and (sizes := _OVER_THE_LIMIT.search(words)):
        fitting = max_tokens + int(sizes[1]) - int(sizes[2])
    elif cause is not FailureCause.BUSY and _ABOUT_THE_ANSWER.search(words):
        fitting = SHORT_ANSWER
    billed = cause is FailureCause.BAD_CALL or status in _GATEWAY_TIMEOUTS
    return FailedCall(cause, billed, retry_after=wait, fitting_answer=fitting)


def _without_echoes(body: str) -> str:
    try:
        fields = json.loads(
            body, object_hook=lambda it: {name: it[name] for name in it if name not in _ECHOES}
        )
    except (ValueError, RecursionError):
        return body
    return json.dumps(fields)


def _retry_after(headers: Mapping[str, str], words: str) -> float:
    """Seconds, from the header in either of its forms or from Gemini's body; 0 if not given."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        return float(value)
    with suppress(ValueError, TypeError):
        sent = parsedate_to_datetime(headers.get("date", ""))
        return max(0, (parsedate_to_datetime(value) - sent).total_seconds())
    return int(delay[1]) + 1 if (delay := _RETRY_DELAY.search(words)) else 0
