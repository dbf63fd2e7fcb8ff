"""Long outside text: a page at a time, some of its own pages or rows, or what a search finds."""

import asyncio
import math
from typing import Annotated, NamedTuple

from pydantic import Field

from bot.agent.inputs import PAGE, as_outside
from bot.agent.tool import Call, Reading
from bot.readers import planted
from bot.readers.documents import views
from config.errors import UserError
from guard import secrets

Words = Annotated[str, Field(coerce_numbers_to_str=True)]


class Wanted(NamedTuple):
    """The arguments that the reading tools share."""

    page: int = 1
    find: str = ""
    part: str = ""

    @property
    def is_selective(self) -> bool:
        return bool(self.find.strip() or self.part.strip())


async def view_of(
    call: Call,
    text: str,
    wanted: Wanted,
    *,
    title: str = "",
    tool: str = "",
    summing: str = "",
    size: int = PAGE,
    shared_by: int = 1,
    as_is: bool = False,
    outside: bool = True,
) -> Reading:
    """Return what is wanted of `text`. The first of several pages says how to go on.

    `tool` is the one to go on with, if not the one called, and `summing` the one that makes sums.
    `shared_by` texts share the room of one answer.
    """
    page, find, part = wanted.page or 1, wanted.find.strip(), wanted.part.strip()

    def show() -> Reading:
        safe, heading = (
            secrets.redact(each if as_is else planted.visible(each), call.run.core.settings)
            for each in (text, title)
        )
        if find:
            view = views.hits(safe, find, part, page, max(3, views.HITS_AT_A_TIME // shared_by))
        elif part:
            view = views.part(safe, part, page, views.LONGEST_PART // shared_by)
        else:
            view = _page(safe, page, size)
            if view.note and page == 1:
                how, sheets = views.guide(safe, tool or call.tool, summing)
                view = views.View(
                    f"{view.note}]\n[{how}", f"{sheets}\n{view.text}" if sheets else view.text
                )
        return _reading(view._replace(text=heading + view.text), as_is=as_is, outside=outside)

    return await asyncio.to_thread(show)


def page_of(call: Call, text: str, page: int, size: int, *, as_is: bool = False) -> Reading:
    """Return one page of a text that its tool cannot search. Code is shown `as_is`."""
    # First, since a secret cut in two would no longer be recognised.
    text = secrets.redact(text, call.run.core.settings)
    return _reading(_page(text, page or 1, size), as_is=as_is, outside=True)


def _page(text: str, page: int, size: int) -> views.View:
    pages = max(1, math.ceil(len(text) / size))
    if not 1 <= page <= pages:
        raise UserError(f"There are pages 1 to {pages}, of {size:,} characters each.")
    return views.View(
        f"Page {page} of {pages}" * (pages > 1), text[(page - 1) * size : page * size]
    )


def _reading(view: views.View, *, as_is: bool, outside: bool) -> Reading:
    label = f"[{view.note}]\n" if view.note else ""
    return Reading(label + (view.text if as_is else as_outside(view.text)), outside=outside)
