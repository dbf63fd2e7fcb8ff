"""Long outside text: a page at a time, some of its own pages or rows, or what a search finds."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

from pydantic import Field

from bot.agent import pictures
from bot.agent.fence import PAGE, as_outside
from bot.agent.tool import Call, Reading
from bot.readers import planted
from bot.readers import reading as media
from bot.readers.contents import scanned_pages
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


async def with_pictures(
    call: Call, reading: Reading, content: bytes, *, stored: int | None = None
) -> Reading:
    """Add the first pages that are marked in `reading`. `stored` is the file's number, if any."""
    origins = [f"file:{stored}"] if stored else []
    return await _added(call, reading, content, reading.text, origins)


async def with_pictures_of(
    call: Call, reading: Reading, parts: Sequence[tuple[str, bytes, str]]
) -> Reading:
    """Add the scanned pages of several files, each given as name, content and text."""
    for name, content, text in parts:
        reading = await _added(call, reading, content, text, [], name)
    return reading


async def _added(
    call: Call, reading: Reading, content: bytes, text: str, origins: list[str], name: str = ""
) -> Reading:
    if not (scanned := scanned_pages(text)):
        return reading
    wanted = scanned[: pictures.AT_A_TIME - len(reading.pictures)]
    jpegs = await media.draw(content, wanted)
    with call.run.write() as tx:
        stored = pictures.store_pages(tx, jpegs, call.source, *origins)
    note = pictures.note(jpegs, scanned, failed=[page for page in wanted if page not in jpegs])
    lines = [reading.text, *([as_outside(name)] if name else []), note]
    return replace(
        reading, text="\n".join(lines), outside=True, pictures=[*reading.pictures, *stored]
    )
