"""What a step is, and how it talks to the owner.

A step declares its fields and reads each when it needs it. The terminal asks at that moment; a
page shows them all beforehand, and answers from the form that came back.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bot.pipeline import auth
from bot.system import setting_changes
from bot.system.setting_changes import Changes
from config.core import Core
from config.i18n import _
from config.settings import Settings
from guard import audit


@dataclass(frozen=True)
class Platforms:
    """What only `bot.main` can reach. None of these sends a message."""

    check_mail: Callable[[Settings, Literal["IMAP", "SMTP"]], Awaitable[None]]
    check_telegram: Callable[[Settings], Awaitable[str]]
    telegram_link: Callable[[str, str], str]
    check_whatsapp: Callable[[Settings], Awaitable[bool]]
    """True for a trial account."""
    whatsapp_webhook: Callable[[Settings], str]
    submit_knock: Callable[[Settings], Awaitable[str]]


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


class Dialog(ABC):
    def __init__(self, core: Core, platforms: Platforms, step: Step) -> None:
        self.core, self.platforms, self.step = core, platforms, step
        self.fields = {each.name: each for each in step.fields}

    @abstractmethod
    def ask(self, name: str, usual: str = "", *, afresh: bool = False) -> str:
        """`usual` stands for no answer. `afresh`: earlier answers made the present value stale."""

    @abstractmethod
    def ask_secret(self, name: str) -> str: ...

    @abstractmethod
    def confirm(self, name: str) -> bool: ...

    @abstractmethod
    def pick(self, name: str, found: Mapping[str, str]) -> str:
        """The key of one of these labels, which were not known beforehand."""

    @abstractmethod
    def say(self, text: str) -> None:
        """Plain text."""

    @abstractmethod
    async def show_pairing(self, channel: str, link: str) -> None: ...

    def progress(self, text: str) -> None:  # noqa: B027
        """Of use only to somebody who is watching."""

    def setting(self, name: str, usual: str = "", *, afresh: bool = False) -> Changes:
        return {name: self.ask(name, usual, afresh=afresh) or None}

    def secret(self, name: str) -> Changes:
        """No answer keeps the stored one."""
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

    async def pair(self, channel: str, link_for: Callable[[str], str]) -> None:
        with self.core.write() as tx:
            link = link_for(auth.new_pairing_code(tx, channel))
        await self.show_pairing(channel, link)
