"""Showing the model the scanned pages in what a tool has read."""

from collections.abc import Sequence
from dataclasses import replace

from bot.agent import pictures
from bot.agent.inputs import as_outside
from bot.agent.tool import Call, Reading
from bot.readers import reading as media
from bot.readers.contents import scanned_pages


async def with_pictures(
    call: Call, reading: Reading, content: bytes, *, stored: int | None = None
) -> Reading:
    """Add the first pages that are marked in `reading`. `stored` is the file's number, if any."""
    origins = [f"file:{stored}"] if stored else []
    return await _added(call, reading, content, reading.text, origins)


async def with_pictures_of(
    call: Call, reading: Reading, parts: Sequence[tuple[str, bytes, str]]
) -> Reading:
    """The same for several files, each with its name, its content and its text in `reading`."""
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
