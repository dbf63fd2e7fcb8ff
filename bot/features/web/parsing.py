"""Hands an answer to the parsers, which are loaded only in a child process."""

from typing import Any, Literal

from bot.readers import child, reading
from bot.system.http import Response

_SECONDS = 30


async def parse(kind: Literal["page", "feed", "duckduckgo"], answer: Response) -> Any:
    arguments = [kind, str(answer.url), answer.charset]
    return await child.run(
        "bot.features.web.parsers",
        arguments,
        answer.content,
        seconds=_SECONDS,
        memory=reading.MEMORY,
    )
