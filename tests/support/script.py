"""What a test has the model say and do, whichever API it is asked through."""

import asyncio
import json
from collections import deque
from dataclasses import dataclass
from functools import cached_property

from bot.agent.outside import clean_view
from tests.support.standin import Refusal

DROP = object()
BLANK = object()  # A 200 with only the blank lines that keep a connection open.
IMAGE_PARTS = ("image_url", "image")


@dataclass
class Reply:
    text: str | None
    finish_reason: str = "stop"
    usage: tuple | None = None
    calls: tuple = ()  # (id, tool, arguments as JSON)

    def tokens(self, body):
        prompt = text_in([body.get("tools"), body.get("system"), body["messages"]])
        completion = text_in([self.text, *self.calls])
        used = output_limit(body) if self.calls and self.finish_reason == "length" else 0
        return self.usage or (max(1, len(prompt) // 4), used or max(1, len(completion) // 4))


def is_clean_step(body):
    return clean_view.INSTRUCTION in text_in([each.get("content") for each in body["messages"]])


def output_limit(body):
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    return next(filter(None, map(body.get, names)), None) or body["options"]["num_predict"]


class Gate:
    """Holds one request, so that a test can act while the model is thinking."""

    def __init__(self):
        self.reached = False
        self.abandoned = False
        self._opened = asyncio.Event()

    def open(self):
        self._opened.set()

    async def hold(self):
        self.reached = True
        try:
            await self._opened.wait()
        except asyncio.CancelledError:  # How the server reports that the client has gone.
            self.abandoned = True
            raise


class Script:
    def __init__(self, ids):
        self.default = "Done."
        self.outage = None  # Once the script is empty: a status, a cause, DROP or BLANK.
        self.requests = []
        self._script = deque()
        self._ids = ids

    @cached_property
    def clean(self):
        """The script for this agent's clean steps, which otherwise ask for nothing."""
        return Script(self._ids)

    def prompt(self, index=-1):
        """All the text in a request's messages, tool calls and results included."""
        body = self.requests[index]
        said = [[m.get("content"), m.get("tool_calls")] for m in body["messages"]]
        return text_in([body.get("system"), said])

    def will_say(self, text, finish_reason="stop", usage=None):
        """`usage` is (prompt tokens, completion tokens)."""
        self._script.append(Reply(text, finish_reason, usage))

    def will_call(self, tool, /, **arguments):
        self.will_call_all((tool, arguments))

    def will_call_all(self, *calls):
        """Call several (tool, arguments) at once. String arguments are sent as they are."""
        calls = tuple((f"call_{next(self._ids)}", tool, _json(args)) for tool, args in calls)
        self._script.append(Reply(None, "tool_calls", calls=calls))

    def will_use(self, prompt_tokens, completion_tokens):
        """Set the usage of the reply that was scripted last."""
        self._script[-1].usage = prompt_tokens, completion_tokens

    def will_be_cut_off_calling(self, tool, /, **arguments):
        """The output limit ends the call after these arguments, which are well-formed."""
        self.will_call(tool, **arguments)
        self._script[-1].finish_reason = "length"

    def will_fail(self, status, message="", code=None, times=1, **details):
        refusal = Refusal(status, message or f"Error {status}", code=code, **details)
        self._script.extend([refusal] * times)

    def will_refuse(self, cause, times=1):
        """Fail in the provider's own words for one of `provider_errors.CAUSES`."""
        self._script.extend([cause] * times)

    def will_drop(self):
        self._script.append(DROP)

    def will_wait(self):
        self._script.append(gate := Gate())
        return gate

    async def _next_step(self):
        while self._script:
            step = self._script.popleft()
            if not isinstance(step, Gate):
                return step
            await step.hold()
        if isinstance(self.outage, int):
            return Refusal(self.outage, "The model is down")
        return self.outage or Reply(self.default)


def _json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def text_in(value):
    """The strings anywhere in a JSON value, without the protocol's own labels."""
    if isinstance(value, dict):
        if value.get("type") in IMAGE_PARTS:
            return ""
        labels = ("type", "id", "tool_use_id", "cache_control")
        value = [part for name, part in value.items() if name not in labels]
    if isinstance(value, list | tuple):
        return "\n".join(filter(None, map(text_in, value)))
    return "" if value is None else str(value)
