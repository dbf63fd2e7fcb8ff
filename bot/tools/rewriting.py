"""A model rewrites a text from what it was shown, which lacks `<` and secrets."""

import re

from bot.agent.tool import Call
from config.errors import Problem
from guard import secrets

_LINE = re.compile(r"[^\r\n\ufeff]+")


def with_brackets(text: str, before: str | None) -> str:
    """Takes back the swap that `as_outside` makes. A new line with a quotation keeps its marks."""
    known = {line.replace("<", "‹"): line for line in _LINE.findall(before or "")}

    def meant(line: str) -> str:
        if "‹" not in line:
            return line
        return known.get(line) or (line if "›" in line else line.replace("‹", "<"))

    return _LINE.sub(lambda line: meant(line[0]), text)


def refuse_lost_secret(call: Call, text: str, before: str | None) -> None:
    newly_hidden = text.count(secrets.HIDDEN) > (before or "").count(secrets.HIDDEN)
    if newly_hidden and secrets.holds_secret(before or "", call.run.core.settings):
        raise Problem(
            f"{secrets.HIDDEN} stands for a key or password in the file, which saving this would "
            "destroy. Leave this file for the owner to edit."
        )
