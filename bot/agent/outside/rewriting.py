"""A model rewrites a text from what it was shown, which lacks secrets and reserved tags."""

import re

from bot.agent.fence import is_reserved_tag
from bot.agent.tool import Call
from config.errors import UserError
from config.i18n import _
from config.text import storable
from guard import secrets

LONGEST_TEXT = 50_000
_SWAPPED = re.compile("‹(?=([^<>‹›]*+)(?!›))")


def checked_text(text: str) -> str:
    """Return a card's text with plain line ends. Raises UserError if it is empty or too long."""
    text = storable(text).strip()
    if not 0 < len(text) <= LONGEST_TEXT:
        raise UserError(_("The text must have 1 to {count} characters.").format(count=LONGEST_TEXT))
    return "\n".join(text.splitlines())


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
