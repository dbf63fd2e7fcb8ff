"""A model whose answer follows from the request alone, so that asking twice does no harm."""

import json
import re

from benchmarks.chaos.plan import Act
from benchmarks.chaos.record import MARK
from tests.support.script import Reply

_ORDER = re.compile(rf"^Please (\w+) ({MARK})$", re.MULTILINE)
_FILLER = "Words that only take up room. " * 13


def order(act, mark):
    return f"/remind in 5 seconds {mark}" if act is Act.COMMAND else f"Please {act} {mark}"


def _call(act, mark):
    letter = {"to": f"{mark}@example.com", "subject": f"About {mark}", "body": f"Body of {mark}"}
    brief = f"Goal: a note on {mark}. Deliverable: one line. Done when: it is there."
    return {
        Act.TODO: ("add_todo", {"text": mark}),
        Act.REMINDER: ("set_reminder", {"text": mark, "in_minutes": 0.1}),
        Act.MAIL: ("draft_email", letter),
        Act.TASK: ("delegate", {"specialist": "pix", "brief": brief}),
    }.get(act)


def _words(act, mark):
    middle = "\n\n".join(f"Part {number} of {mark}. {_FILLER}" for number in range(9))
    essay = f"Answer to {mark}\n\n{middle}\n\nEnd of {mark}"
    return {Act.CHAT: f"Answer to {mark}", Act.ESSAY: essay}.get(act)


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content)


def specialist(body):
    return (found := re.search(r"You are (Ada|Pix)\.", _text(body["messages"][0]))) and found[1]


class Mind:
    """Stands in for the stand-in's script, for one request."""

    def __init__(self, body):
        self.requests = []
        self._body = body

    async def _next_step(self):
        if (name := specialist(self._body)) == "Pix":
            asked = "\n".join(map(_text, self._body["messages"][1:]))
            return Reply(f"Result for {re.search(f'a note on ({MARK})', asked)[1]}")
        if name:
            return Reply('{"passed": true}')
        return self._turn() if self._body.get("tools") else Reply("Nothing of note.")

    def _turn(self):
        orders, called = [], set()
        for message in self._body["messages"]:
            if message["role"] == "user":
                orders += [(Act(act), mark) for act, mark in _ORDER.findall(_text(message))]
            elif message.get("tool_calls"):
                called.update(re.findall(MARK, json.dumps(message["tool_calls"])))
            elif message["role"] == "assistant":
                orders = []
        calls = tuple(
            (f"call_{mark}", call[0], json.dumps(call[1]))
            for act, mark in orders
            if mark not in called and (call := _call(act, mark))
        )
        if calls:
            return Reply(None, "tool_calls", calls=calls)
        return Reply("\n\n".join(filter(None, (_words(*each) for each in orders))) or "[done]")
