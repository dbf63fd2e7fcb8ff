"""A step of set-up, and the dialog through which it asks the owner.

A step declares its fields and reads each when it needs it. The terminal asks at that moment; a
page shows them all beforehand, and answers from the form that came back.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bot.system import setting_changes
from bot.system.checks import SetupCalls
from bot.system.setting_changes import Changes
from config.core import Core
from config.i18n import _
from config.settings import Settings
from guard import audit


@dataclass(frozen=True)
class Field:
    name: str
    """The variable that it sets, if there is just one."""
    label: str
    present: object = None
    """Of a secret or a switch, only whether it is true is used."""
    kind: Literal["text", "secret", "switch"] = "text"
    options: Mapping[str, str] = field(default_factory=dict)
    only_for: Sequence[str] = ()
    """Options of the step's first field."""
    hint: str = ""
    """Shown on the page."""

    @property
    def text(self) -> str:
        return "" if self.kind == "secret" or self.present is None else str(self.present)


@dataclass(frozen=True)
class Connection:
    label: str
    removal: Changes
    is_unpaired: bool = False


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    run: Callable[["Dialog"], Awaitable[None]]
    fields: Sequence[Field]
    summary: str
    """The present values, or what connecting is good for."""
    connections: Sequence[Connection] = ()
    intro: str = ""
    consent: str = ""
    """If the intro is a warning: the question whether to go on."""
    question: str = ""
    """Whether to take this step, for a terminal that goes through all of them."""
    part_of: str = ""
    """The name under which `ivy setup` runs it together with others."""
    is_preference: bool = False
    """It connects nothing, so there is nothing to try out."""
    keeps_others: bool = False
    """A new connection does not replace the present ones."""


class Dialog(ABC):
    is_terminal = False
    """If so, a step may also use `bot.system.terminal`."""

    def __init__(self, core: Core, calls: SetupCalls, step: Step) -> None:
        self.core, self.step, self._calls = core, step, calls
        self.fields = {each.name: each for each in step.fields}

    @abstractmethod
    def ask(self, name: str, usual: str = "", *, afresh: bool = False) -> str:
        """Return the answer, or `usual`. `afresh`: earlier answers made the old value stale."""

    @abstractmethod
    def ask_secret(self, name: str) -> str: ...

    @abstractmethod
    def confirm(self, name: str) -> bool: ...

    @abstractmethod
    def pick(self, name: str, found: Mapping[str, str]) -> str:
        """Return the key of one of these labels, which were not known beforehand."""

    @abstractmethod
    def say(self, text: str) -> None:
        """Show plain text."""

    @abstractmethod
    async def show_pairing(self, channel: str, link: str) -> None: ...

    def progress(self, text: str) -> None:  # noqa: B027
        """Show text that is of use only while the step runs."""

    def setting(self, name: str, usual: str = "", *, afresh: bool = False) -> Changes:
        return {name: self.ask(name, usual, afresh=afresh) or None}

    def secret(self, name: str) -> Changes:
        """Ask for a secret. No answer keeps the stored one."""
        return {name: typed} if (typed := self.ask_secret(name)) else {}

    def candidate(self, wanted: Changes) -> Settings:
        return setting_changes.candidate(self.core, wanted)

    def save(self, wanted: Changes, event: str = "configured") -> None:
        setting_changes.save(self.core, wanted)
        self.record(event)
        for name in setting_changes.overridden(wanted):
            text = _("Note: {name} is set in your environment, which wins over what I saved.")
            self.say(text.format(name=name))

    def record(self, event: str = "configured") -> None:
        with self.core.write() as tx:
            audit.record(tx, "owner", event, f"setup:{self.step.name}")

    async def call(self, name: str, settings: Settings) -> str:
        """Make one of the `SetupCalls` and return its answer. Raises UserError with the cause."""
        return await self._calls[name](settings) or ""
