"""What goes to a model and what comes back, in no provider's format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, Literal, TypeVar

from config.i18n import _
from guard.budget import Usage

Content = TypeVar("Content")
Vectors = list[list[float]]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, if the model wrote it well."""


@dataclass(slots=True)  # Not frozen, which would slow down building hundreds.
class Entry:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    answers: str | None = None
    """The id of the call whose result this is."""
    reasoning: Mapping[str, Mapping[str, Any]] | None = None
    """By model: what that model must be given back unchanged."""
    pictures: tuple[bytes, ...] = field(default=(), repr=False)
    """JPEGs."""
    must_be_seen: bool = False
    """Otherwise a model that cannot see is given the text alone."""
    ends_prefix: bool = False
    """Everything up to here will be the same next time, and is worth caching."""


@dataclass(frozen=True)
class Completion:
    text: str
    calls: tuple[ToolCall, ...]
    truncated: bool
    reasoning: Mapping[str, Mapping[str, Any]] | None


class Trouble(StrEnum):
    NO_MODEL = "no_model"
    KEY = "key"
    CREDIT = "credit"
    UNKNOWN_MODEL = "unknown_model"
    TOO_LONG = "too_long"
    BLIND = "blind"
    DECLINED = "declined"
    REJECTED = "rejected"
    BUSY = "busy"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Answer(Generic[Content]):
    content: Content
    usage: Usage | None


@dataclass(frozen=True)
class Refusal:
    trouble: Trouble
    maybe_billed: bool
    usage: Usage | None = None


@dataclass(frozen=True)
class ModelFailure:
    trouble: Trouble
    model: str = ""

    def advice(self) -> str:
        """The cause and the fix. A provider's own words never reach the owner."""
        return {
            Trouble.NO_MODEL: _(
                "No model is connected yet. Run `ivy setup`, or open Set-up in the web chat. "
                "Commands work already: try /remind or /help."
            ),
            Trouble.KEY: _(
                "The provider of `{model}` does not accept my key; it may be missing or expired. "
                "Run `ivy setup model` to enter a new one."
            ),
            Trouble.CREDIT: _(
                "Your account with the provider of `{model}` is out of credit. Top it up there."
            ),
            Trouble.UNKNOWN_MODEL: _(
                "The model `{model}` does not exist at its provider. "
                "Run `ivy setup model` to choose another."
            ),
            Trouble.TOO_LONG: _(
                "This is more than `{model}` can read at once. Try /new, or send less."
            ),
            Trouble.BLIND: _(
                "`{model}` cannot see pictures. Choose one that can with `ivy setup model`, "
                "or tell me what is in it."
            ),
            Trouble.DECLINED: _(
                "The provider of `{model}` declined this request. Try rewording it."
            ),
            Trouble.REJECTED: _(
                "The provider of `{model}` rejected my request. If /new does not help, "
                "run `ivy setup model` to test the connection."
            ),
            Trouble.BUSY: _("`{model}` is overloaded or down. Please try again in a little while."),
            Trouble.UNREACHABLE: _(
                "I cannot reach `{model}`. Check that its server is running and this machine is "
                "online, then try again."
            ),
            Trouble.TIMEOUT: _(
                "`{model}` did not answer in time. Try again or, for a slow model, "
                "raise `IVY_MODEL_TIMEOUT`."
            ),
        }[self.trouble].format(model=self.model)
