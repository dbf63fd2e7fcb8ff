"""Long outside text, a page at a time."""

import math

from bot.agent.tool import Call, Reading
from bot.pipeline.wording import as_outside
from config.errors import Problem
from guard import secrets


def page_of(
    call: Call,
    text: str,
    page: int,
    size: int,
    *,
    as_is: bool = False,
    outside: bool = True,
) -> Reading:
    """Return one page of `text`. Code is shown `as_is`."""
    # First, since a secret cut in two would no longer be recognised.
    text = secrets.redact(text, call.run.core.settings)
    page, pages = page or 1, max(1, math.ceil(len(text) / size))
    if not 1 <= page <= pages:
        raise Problem(f"There are pages 1 to {pages}.")
    start, end = (page - 1) * size, page * size
    label = f"[Page {page} of {pages}]\n" if pages > 1 else ""
    return Reading(
        label + (text[start:end] if as_is else as_outside(text[start:end])),
        outside=outside,
    )
