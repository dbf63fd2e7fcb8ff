"""What goes to a model and what comes back, in no provider's format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Generic, Literal, TypeVar

from config.i18n import _
from guard.budget import Usage

Content = TypeVar("Content")
Vectors = list[list[float]]

# Output limits in tokens. They cover the model's thinking too.
SHORT_ANSWER = 4096
LONG_ANSWER = 16_000


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, if the model wrote it well."""

    @property
    def values(self) -> dict[str, Any]:
        """The arguments by name, or none if they are no JSON object."""
        try:
            given = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return {}
        return given if isinstance(given, dict) else {}

    def means_the_same(self, other: "ToolCall") -> bool:
        mine, theirs = (each.values or each.arguments for each in (self, other))
        return self.name == other.name and mine == theirs


@dataclass(slots=True)  # Not frozen, which would slow down building hundreds.
class Entry:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    answers: str | None = None
    """The id of the call whose result this is."""
    reasoning: Mapping[str, Mapping[str, Any]] | None = None
    """By model: what that model must be given back unchanged."""
    of_earlier_run: bool = False
    pictures: tuple[bytes, ...] = field(default=(), repr=False)
    """JPEGs."""
    must_be_seen: bool = False
    """Otherwise a model that cannot see is given the text alone."""
    can_do_without: bool = False
    """If no model at all can see, the run goes on without the pictures, and the owner is told."""
    ends_prefix: bool = False
    """Everything up to here will be the same next time, and is worth caching."""


@dataclass(frozen=True)
class Completion:
    text: str
    calls: tuple[ToolCall, ...]
    truncated: bool
    reasoning: Mapping[str, Mapping[str, Any]] | None


class FailureCause(StrEnum):
    NO_MODEL = "no_model"
    KEY = "key"
    CREDIT = "credit"
    QUOTA = "quota"
    SPENDING_LIMIT = "spending_limit"
    UNKNOWN_MODEL = "unknown_model"
    NO_ACCESS = "no_access"
    NO_TOOLS = "no_tools"
    MEMORY = "memory"
    TOO_LONG = "too_long"
    PLAN_TOO_SMALL = "plan_too_small"
    BAD_CALL = "bad_call"
    BLIND = "blind"
    DECLINED = "declined"
    REJECTED = "rejected"
    BUSY = "busy"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"


PASSING = (FailureCause.BUSY, FailureCause.UNREACHABLE, FailureCause.TIMEOUT)
"""Waiting may be enough."""
NEEDS_THE_OWNER = (
    FailureCause.NO_MODEL,
    FailureCause.KEY,
    FailureCause.CREDIT,
    FailureCause.QUOTA,
    FailureCause.SPENDING_LIMIT,
    FailureCause.UNKNOWN_MODEL,
    FailureCause.NO_ACCESS,
    FailureCause.NO_TOOLS,
    FailureCause.MEMORY,
)
"""Every other request will fail the same way."""


@dataclass(frozen=True)
class ModelResponse(Generic[Content]):
    content: Content
    usage: Usage | None


@dataclass(frozen=True)
class FailedCall:
    cause: FailureCause
    maybe_billed: bool
    usage: Usage | None = None
    retry_after: float = 0
    """Seconds, if the provider has said."""
    fitting_answer: int = 0
    """An output limit with which the request may be accepted."""


@dataclass(frozen=True)
class ModelFailure:
    cause: FailureCause
    model: str = ""
    retry_at: datetime | None = None
    """The provider has asked for no request before this."""

    def outage(self) -> str:
        """Return the cause alone, for a failure that may pass."""
        if self.retry_at:
            return _("The provider of `{model}` has asked me to wait.").format(model=self.model)
        return {
            FailureCause.BUSY: _("`{model}` is overloaded or down."),
            FailureCause.UNREACHABLE: _("I cannot reach `{model}`."),
            FailureCause.TIMEOUT: _("`{model}` did not answer in time."),
        }[self.cause].format(model=self.model)

    def advice(self) -> str:
        """Return the cause and the fix. A provider's own words never reach the owner."""
        if self.cause is FailureCause.TOO_LONG and self.model.startswith("ollama"):
            text = _(
                "This is more than `{model}` can read at once. "
                "Raise `IVY_OLLAMA_CONTEXT`, or send less."
            )
            return text.format(model=self.model)
        return {
            FailureCause.NO_MODEL: _(
                "No model is connected yet. Run `ivy setup`, or open Set-up in the web chat. "
                "Commands work already: try /remind or /help."
            ),
            FailureCause.KEY: _(
                "The provider of `{model}` does not accept my key; it may be missing or expired. "
                "Run `ivy setup model` to enter a new one."
            ),
            FailureCause.CREDIT: _(
                "Your account with the provider of `{model}` is out of credit. Top it up there."
            ),
            FailureCause.QUOTA: _(
                "Your quota for `{model}` is used up. It comes back by itself, usually within a "
                "day; a paid or higher plan at the provider has more."
            ),
            FailureCause.SPENDING_LIMIT: _(
                "You have reached the spending limit that is set at the provider of `{model}`. "
                "Raise it there, or wait until it resets."
            ),
            FailureCause.NO_ACCESS: _(
                "Your key works, but has no access to `{model}`. Allow that model at the "
                "provider, or run `ivy setup model` to choose another."
            ),
            FailureCause.NO_TOOLS: _(
                "`{model}` cannot call tools, which I need. "
                "Run `ivy setup model` to choose one that can."
            ),
            FailureCause.MEMORY: _(
                "The server of `{model}` has too little memory for it. Lower "
                "`IVY_OLLAMA_CONTEXT`, or run `ivy setup model` to choose a smaller model."
            ),
            FailureCause.PLAN_TOO_SMALL: _(
                "This request is larger than your plan for `{model}` allows in a minute. "
                "Send less, or choose a higher plan at the provider."
            ),
            FailureCause.BAD_CALL: _(
                "`{model}` kept making invalid tool calls. Reword the request, or try /deep."
            ),
            FailureCause.UNKNOWN_MODEL: _(
                "The model `{model}` does not exist at its provider. "
                "Run `ivy setup model` to choose another."
            ),
            FailureCause.TOO_LONG: _(
                "This is more than `{model}` can read at once. Please send less."
            ),
            FailureCause.BLIND: _(
                "`{model}` cannot see pictures. Choose one that can with `ivy setup model`, "
                "or tell me what is in it."
            ),
            FailureCause.DECLINED: _(
                "The provider of `{model}` declined this request. Try rewording it."
            ),
            FailureCause.REJECTED: _(
                "The provider of `{model}` rejected my request. Try rewording it, or "
                "run `ivy setup model` to test the connection."
            ),
            FailureCause.BUSY: _(
                "`{model}` is overloaded or down. Please try again in a little while."
            ),
            FailureCause.UNREACHABLE: _(
                "I cannot reach `{model}`. Check that its server is running and this machine is "
                "online, then try again."
            ),
            FailureCause.TIMEOUT: _(
                "`{model}` did not answer in time. Try again or, for a slow model, "
                "raise `IVY_MODEL_TIMEOUT`."
            ),
        }[self.cause].format(model=self.model)
