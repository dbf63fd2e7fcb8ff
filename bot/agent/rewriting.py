"""A model rewrites a text from what it was shown, which lacks secrets and reserved tags."""

import re

from bot.agent.inputs import is_reserved_tag
from bot.agent.tool import Call
from config.errors import UserError
from guard import secrets

_SWAPPED = re.compile("‹(?=([^<>‹›]*+)(?!›))")


def with_brackets(text: str, before: str | None) -> str:
    """Take back the swap that `as_outside` makes, unless `before` had that very mark."""

    def meant(found: re.Match[str]) -> str:
        return "<" if is_reserved_tag(found[1]) and f"‹{found[1]}" not in (before or "") else "‹"

    return _SWAPPED.sub(meant, text)


def refuse_lost_secret(call: Call, text: str, before: str | None) -> None:
    newly_hidden = text.count(secrets.HIDDEN) > (before or "").count(secrets.HIDDEN)
    if newly_hidden and secrets.holds_secret(before or "", call.run.core.settings):
        raise UserError(
            f"{secrets.HIDDEN} stands for a key or password in the file, which saving this would "
            "destroy. Leave this file for the owner to edit."
        )
