"""Asking questions at a terminal, and trying out the answers before they are saved."""

import getpass
import os
from collections.abc import Mapping, Sequence

from config import env_file
from config.core import Core
from config.i18n import _
from config.settings import Settings

Changes = Mapping[str, str | None]


def ask(question: str, default: str = "") -> str:
    return input(f"{question}{f' [{default}]' if default else ''}: ").strip() or default


def ask_secret(question: str) -> str:
    return getpass.getpass(f"{question} ({_('hidden')}): ").strip()


def confirm(question: str, *, default: bool) -> bool:
    while True:
        answer = ask(f"{question} {_('(yes/no)')}", _("yes") if default else _("no")).lower()
        if answer in ("y", "yes", "j", "ja", "n", "no", "nein"):
            return not answer.startswith("n")


def choose(question: str, options: Sequence[str], default: int = 0) -> int:
    for number, option in enumerate(options, 1):
        print(f"  {number}. {option}")
    while True:
        answer = ask(question, str(default + 1)).lower()
        for index, option in enumerate(options):
            if answer in (str(index + 1), option.lower()):
                return index


def candidate(core: Core, changes: Changes) -> Settings:
    """The settings as they would be. Raises Problem if they are not valid."""
    values = {**env_file.read(core.home), **changes}
    return Settings.of({name: value for name, value in values.items() if value})


def save(core: Core, changes: Changes) -> None:
    candidate(core, changes)
    env_file.update(core.home, changes)
    core.reload_settings()
    for name, value in changes.items():
        if os.environ.get(name) and os.environ[name] != value:
            text = _("Note: {name} is set in your environment, which wins over what I saved.")
            print(text.format(name=name))
