"""How long a recording lasts."""

from io import BytesIO

from tinytag import TinyTag, TinyTagException

from bot.readers.contents import Recording


def read(content: bytes, extension: str) -> Recording:
    try:
        seconds = TinyTag.get(file_obj=BytesIO(content), tags=False).duration
    except TinyTagException:  # It knows no WebM. Whether the sound is usable shows on decoding.
        seconds = None
    # Browsers write the header before they know the length, and leave it at zero.
    return Recording(seconds or None, extension)
