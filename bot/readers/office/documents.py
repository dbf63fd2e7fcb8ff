"""Text documents and slides in any format: their text, and the scans that are pasted into them."""

import re
from collections.abc import Callable
from functools import partial

from bot.readers.contents import Document, document
from bot.readers.office import markup, opendocument, powerpoint, rtf, word

_CAPTION = 200  # Characters to a picture. With more, the pictures only illustrate the text.


def read(kind: str, content: bytes, text_of: Callable[[bytes], str]) -> Document:
    """Return the text. `text_of` reads a file that the document includes. Raises UserError."""
    readers = {"pptx": powerpoint.lines, "odt": opendocument.lines, "rtf": rtf.lines}
    lines = readers.get(kind, partial(word.lines, text_of=text_of))(content)
    text = re.sub(r"\n{3,}", "\n\n", document(lines).text)
    words = markup.words(text)
    if len(words) <= _CAPTION * text.count("[image"):
        from bot.readers.office import pasted

        if (pages := pasted.pages(kind, content)) and len(words) <= _CAPTION * len(pages):
            words = text = pasted.marked(text, [*pages])
    return document([text] if words else [])
