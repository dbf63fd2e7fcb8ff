"""OpenAI's Responses API, in terms of the chat format that the model's stand-in reads."""

import sys

from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

from bot.agent.models import gateway
from tests.support.standin import Refusal

INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


async def pass_for_openai(monkeypatch):
    """Have loopback pass for OpenAI's own host, so that litellm picks the API as it does there."""
    await gateway.warm_up()
    routing = sys.modules["litellm.responses.bridge_check"]
    monkeypatch.setattr(routing, "_OPENAI_API_HOST", "127.0.0.1")
    monkeypatch.setattr("bot.agent.models.litellm_client._OPENAI_HOST", "127.0.0.1")


def as_chat(body):
    """The request, with `messages` added."""
    if unknown := body.keys() - ResponseCreateParamsNonStreaming.__annotations__.keys():
        raise Refusal(400, f"unknown parameters {unknown}")
    if not all(tool.keys() >= {"name", "parameters"} for tool in body.get("tools") or []):
        raise Refusal(400, "a function needs a name and parameters")
    messages = [{"role": "system", "content": body.get("instructions", "")}]
    for item in body["input"]:
        match item:
            case {"type": "message", "role": role, "content": parts}:
                messages.append({"role": role, "content": [_part(role, part) for part in parts]})
            case {"type": "function_call", "call_id": call, "name": name, "arguments": arguments}:
                if messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": None})
                function = {"name": name, "arguments": arguments}
                messages[-1].setdefault("tool_calls", []).append({"id": call, "function": function})
            case {"type": "function_call_output", "call_id": call, "output": output}:
                messages.append({"role": "tool", "tool_call_id": call, "content": output})
            case _:  # A thought included: nothing is stored here for its id to refer to.
                raise Refusal(400, f"invalid input item {item}")
    return body | {"messages": messages}


def _part(role, part):
    if part["type"] == ("output_text" if role == "assistant" else "input_text"):
        return {"type": "text", "text": part["text"]}
    if part["type"] == "input_image" and role == "user":
        return {"type": "image_url", "image_url": {"url": part["image_url"]}}
    raise Refusal(400, f"{part['type']} is invalid for the role {role}")


def response(body, reply):
    reason = INCOMPLETE.get(reply.finish_reason)
    status = "incomplete" if reason else "completed"
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}]
    if reply.text:
        text = {"type": "output_text", "text": reply.text, "annotations": []}
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": status}
        output.append(message | {"content": [text]})
    output += [
        {"type": "function_call", "id": f"fc_{call}", "call_id": call}
        | {"name": tool, "arguments": arguments}
        for call, tool, arguments in reply.calls
    ]
    prompt, completion = reply.tokens(body)
    answer = {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": body["model"],
        "status": status,
        "incomplete_details": reason and {"reason": reason},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": body.get("tools", []),
        "usage": {
            "input_tokens": prompt,
            "input_tokens_details": {"cached_tokens": prompt // 2, "cache_write_tokens": 0},
            "output_tokens": completion,
            "output_tokens_details": {"reasoning_tokens": completion // 2},
            "total_tokens": prompt + completion,
        },
    }
    Response.model_validate(answer)
    return answer
