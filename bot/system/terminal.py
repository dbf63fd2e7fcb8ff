"""Asking questions at a terminal."""

import getpass
from collections.abc import Sequence

from config.i18n import _


def ask(question: str, default: str = "") -> str:
    return input(f"{question}{f' [{default}]' if default else ''}: ").strip() or default


def ask_secret(question: str) -> str:
    return getpass.getpass(f"{question} ({_('hidden')}): ").strip()


def confirm(question: str, *, default: bool) -> bool:
    while True:
        answer = ask(f"{question} {_('(yes/no)')}", _("yes") if default else _("no")).lower()
        if answer in ("y", "yes", "j", "ja", "n", "no", "nein"):
            return not answer.startswith("n")
        print(_("Please answer yes or no."))


def choose(question: str, options: Sequence[str], default: int = 0) -> int:
    for number, option in enumerate(options, 1):
        print(f"  {number}. {option}")
    while True:
        answer = ask(question, str(default + 1)).lower()
        for index, option in enumerate(options):
            if answer in (str(index + 1), option.lower()):
                return index
        print(_("Please answer with a number from 1 to {count}.").format(count=len(options)))
