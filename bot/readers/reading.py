"""Read a file that the owner sent. The parsers are loaded only in a child process."""

from base64 import b64decode
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from bot.readers import child
from bot.readers.contents import Document, Picture, Recording

SECONDS = 60
MEMORY = 2**30


async def read(
    name: str, media_type: str, content: bytes, zone: ZoneInfo | None = None
) -> Document | Picture | Recording:
    """Read a file by its content: `name` and `media_type` may be wrong. Raises UserError.

    `zone` is the owner's. Without it, a calendar file is returned as it is written.
    """
    arguments = [name, media_type, zone.key if zone else ""]
    fields = await child.run(
        "bot.readers.formats", arguments, content, seconds=SECONDS, memory=MEMORY
    )
    if "text" in fields:
        return Document(**fields)
    if "jpeg" in fields:
        return Picture(b64decode(fields["jpeg"]))
    return Recording(**fields)


async def draw(content: bytes, pages: Sequence[int]) -> dict[int, bytes]:
    """Return these pages of a PDF or picture as JPEGs, as far as it has them. Raises UserError."""
    if not pages:
        return {}
    wanted = " ".join(map(str, pages))
    drawn = await child.run("bot.readers.scans", [wanted], content, seconds=SECONDS, memory=MEMORY)
    return {int(page): b64decode(jpeg) for page, jpeg in drawn.items()}
