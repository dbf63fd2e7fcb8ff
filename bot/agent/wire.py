"""Ivy's prompts in the chat format that litellm takes for every provider."""

import base64
import json
import re
from typing import Any

from bot.agent.prompt import Entry, ToolCall


def to_wire(entry: Entry, model: str) -> dict[str, Any]:
    message: dict[str, Any] = {"role": entry.role, "content": entry.text}
    if entry.calls:
        message["content"] = entry.text or None
        message["tool_calls"] = [_call(call) for call in entry.calls]
    if entry.answers:
        message["tool_call_id"] = entry.answers
    # Claude caches only where told to. Others find the prefix themselves, and may reject the mark.
    if entry.ends_prefix and entry.text and "claude" in model:
        mark = {"cache_control": {"type": "ephemeral"}}
        if entry.answers:  # It refuses a mark inside a result.
            message |= mark
        else:
            message["content"] = [{"type": "text", "text": entry.text, **mark}]
    if entry.pictures:
        text = message["content"]
        blocks = [{"type": "text", "text": text}] if isinstance(text, str) else text
        message["content"] = [*map(_picture, entry.pictures), *blocks]
    return {**message, **entry.reasoning.get(model, {})} if entry.reasoning else message


def _picture(jpeg: bytes) -> dict[str, Any]:
    url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def _call(call: ToolCall) -> dict[str, Any]:
    """A malformed call stays in the history, so it is tidied: providers would refuse it forever."""
    try:
        well_formed = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        well_formed = False
    function = {
        "name": re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "_",
        "arguments": call.arguments if well_formed else "{}",
    }
    return {"id": call.id, "type": "function", "function": function}
