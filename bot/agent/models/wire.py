"""Ivy's prompts in the chat format that litellm takes, within each provider's rules."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from bot.agent.models.prompt import Entry, ToolCall
from config.providers import provider_of

_MISTRAL_ID = re.compile(r"[a-zA-Z0-9]{9}")
_USUAL_ID = re.compile(r"[\w.:-]{1,40}", re.ASCII)


def to_wire(prompt: Sequence[Entry], model: str) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    for entry in prompt:
        follows_result = entry.role == "user" and messages and messages[-1]["role"] == "tool"
        if follows_result and "mistral" in model:  # It wants its own word in between.
            messages.append({"role": "assistant", "content": "…"})
        messages.append({**_message(entry, model), **_reasoning(entry, model)})
    return messages


def _message(entry: Entry, model: str) -> dict[str, Any]:
    message: dict[str, Any] = {"role": entry.role, "content": entry.text}
    if entry.calls:
        message["content"] = entry.text or None
        message["tool_calls"] = [_call(call, model) for call in entry.calls]
    if entry.answers is not None:
        message["tool_call_id"] = _call_id(entry.answers, model)
    # Claude caches only where told to. Others find the prefix themselves, and may reject the mark.
    if entry.ends_prefix and entry.text and "claude" in model:
        mark = {"cache_control": {"type": "ephemeral"}}
        if entry.answers is not None:  # It refuses a mark inside a result.
            message |= mark
        else:
            message["content"] = [{"type": "text", "text": entry.text, **mark}]
    if entry.pictures:
        text = message["content"]
        blocks = [{"type": "text", "text": text}] if isinstance(text, str) else text
        message["content"] = [*map(_picture, entry.pictures), *blocks]
    return message


def _reasoning(entry: Entry, model: str) -> Mapping[str, Any]:
    """Return the reasoning to send back: a model's own in this run or, for DeepSeek, all of it."""
    by_model = entry.reasoning or {}
    if entry.role == "assistant" and provider_of(model) == "deepseek":
        own = (fields for name, fields in by_model.items() if provider_of(name) == "deepseek")
        return next(own, {"reasoning_content": " "})
    return {} if entry.of_earlier_run else by_model.get(model, {})


def _picture(jpeg: bytes) -> dict[str, Any]:
    url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def _call(call: ToolCall, model: str) -> dict[str, Any]:
    """Return a call in valid form. A malformed one in the history would be refused forever."""
    try:
        well_formed = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        well_formed = False
    function = {
        "name": re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "_",
        "arguments": call.arguments if well_formed else "{}",
    }
    return {"id": _call_id(call.id, model), "type": "function", "function": function}


def _call_id(made: str, model: str) -> str:
    """Return the id or, if this provider would refuse it, one that all accept."""
    if "__thought__" in made and "gemini" in model:  # It carries Gemini's signature.
        return made
    allowed = _MISTRAL_ID if "mistral" in model else _USUAL_ID
    return made if allowed.fullmatch(made) else hashlib.sha256(made.encode()).hexdigest()[:9]
