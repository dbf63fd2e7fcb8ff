"""Declaring a tool: the docstring is for the model, the signature is schema and validator."""

import inspect
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model

from bot.agent import transcript
from bot.agent.runs import Run
from bot.agent.transcript import Role
from bot.mail import planted
from config.core import Tx
from config.settings import Settings
from config.tables import tool_calls
from guard import audit, outbox
from guard.payloads import Kind, Message


class Risk(Enum):
    READ = auto()
    LOCAL = auto()
    """The owner's own things, reversible. It runs, and code announces the change."""
    OUTWARD = auto()
    """It reaches others or cannot be undone. The call is shown as a card, and runs on a tap."""
    FORBIDDEN = auto()
    """Refused, tap or not."""


class CallOutcome(StrEnum):
    READ = "read"
    CHANGED = "changed"
    REFUSED = "refused"
    INVALID = "invalid"
    REPEATED = "repeated"
    CRASHED = "crashed"


NOTHING_TO_ADD = "[done]"
SHOWN = (
    "\nThe owner has been shown this; do not repeat it. "
    f"If you have nothing to add, answer {NOTHING_TO_ADD}"
)
_FENCE = re.compile("</?outside>")


@dataclass(frozen=True)
class Reading:
    text: str
    outside: bool
    """It holds words that are neither the owner's nor Ivy's."""
    links: Sequence[str] = ()
    """Addresses in fetched material. Never any that a model could have put there."""


@dataclass
class NeedsTap(Exception):
    title: str
    details: str


@dataclass(frozen=True)
class Call:
    """One call of a tool, as the tool sees it."""

    run: Run
    channel: str | None
    tool: str
    message_id: int
    index: int
    tainted: bool
    """The model had outside text before it when it made this call."""
    approved: bool = False
    """The owner has tapped for exactly this call."""

    def tap_if_tainted(self, title: str, details: str = "") -> None:
        """For what outside text must not bring about: rules, routines, deletions, overwrites.

        Raises, so call it before any change. The call is then shown as a card (Markdown that
        tells all of it) and made again, approved, after the owner's tap.
        """
        if self.tainted and not self.approved:
            raise NeedsTap(title, details)

    @property
    def key(self) -> str:
        """The same when an interrupted run resumes."""
        return f"call:{self.message_id}:{self.index}"

    @property
    def source(self) -> str:
        return f"message:{self.message_id}"

    def asked_at(self, tx: Tx) -> datetime:
        """When the owner last spoke, locally. After downtime "tomorrow" counts from then."""
        steps = transcript.of_run(tx, self.run.id)
        return tx.local(max(step.head.at for step in steps if step.head.role == Role.INPUT))

    def tell(self, tx: Tx, message: Message, *sources: str) -> None:
        """Announce a change that has no Undo. `sources` are what it was made from, besides this."""
        origins = (self.source, *sources)
        outbox.post(tx, self.key, Kind.REPLY, message, channel=self.channel, sources=origins)

    def shown(self, tx: Tx, summary: str) -> None:
        """Record a change, in the transaction that makes it and announces it to the owner."""
        self.record(tx, CallOutcome.CHANGED, summary + SHOWN)

    def record(self, tx: Tx, outcome: CallOutcome, text: str, *, outside: bool = False) -> None:
        brought_in, outside = outside, outside or self.tainted
        result_id = transcript.add(
            tx, self.run.id, Role.RESULT, text, parent_id=self.message_id, outside=outside
        )
        # Mail is looked at more closely elsewhere, and a skill is meant to give instructions.
        looked_at = self.tool in ("read_mail", "search_mail", "use_skill", "recall")
        if brought_in and not looked_at and planted.gives_orders(_FENCE.sub("", text)):
            audit.record(tx, "guard", "planted_instruction", f"message:{result_id}", self.tool)
        tx.insert(
            tool_calls,
            at=tx.now,
            run_id=self.run.id,
            key=self.key,
            tool=self.tool,
            outcome=outcome,
            result_id=result_id,
        )


Function = Callable[..., Awaitable[Reading | None]]
"""Returns what it read, or None after recording its change with `Call.shown`.

A Problem that it raises goes back to the model as an error.
"""


@dataclass(frozen=True)
class Tool:
    name: str
    risk: Risk
    function: Function
    arguments: type[BaseModel]
    schema: dict[str, Any]
    needs: Callable[[Settings], object]
    """Only connected tools are offered."""
    reruns: bool = False
    """The same call may make sense again after any other, as running tests does."""


def tool(
    *, risk: Risk, needs: Callable[[Settings], object] = lambda settings: True, reruns: bool = False
) -> Callable[[Function], Tool]:
    def declare(function: Function) -> Tool:
        _call, *parameters = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        arguments = create_model(function.__name__, __config__=config, **fields)
        schema = {
            "name": function.__name__,
            "description": " ".join((function.__doc__ or "").split()),
            "parameters": _lean(arguments.model_json_schema()),
        }
        wrapped = {"type": "function", "function": schema}
        return Tool(function.__name__, risk, function, arguments, wrapped, needs, reruns)

    return declare


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """Types and required names only: every further token is paid for on every call."""
    properties = {
        name: {
            key: {"type": value["anyOf"][0]["type"]}
            if key == "items" and "anyOf" in value
            else value
            for key, value in field.get("anyOf", [field])[0].items()
            if key in ("type", "enum", "items")
        }
        for name, field in schema["properties"].items()
    }
    required = {"required": schema["required"]} if "required" in schema else {}
    return {"type": "object", "properties": properties, **required}
