"""Read a file that the owner sent. The parsers are loaded only in a child process."""

from base64 import b64decode

from bot.media import child
from bot.media.contents import Document, Picture, Recording

__all__ = ["Document", "Picture", "Recording", "read"]

SECONDS = 60
MEMORY = 2**30


async def read(name: str, media_type: str, content: bytes) -> Document | Picture | Recording:
    """Raises Problem. The content decides: `name` and `media_type` may be empty or wrong."""
    fields = await child.run(
        "bot.media.formats", [name, media_type], content, seconds=SECONDS, memory=MEMORY
    )
    if "text" in fields:
        return Document(**fields)
    if "jpeg" in fields:
        return Picture(b64decode(fields["jpeg"]))
    return Recording(**fields)
