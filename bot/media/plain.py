"""Text files of any kind, and contact cards."""

import re

from bot.media.contents import Document, document
from config.errors import Problem
from config.i18n import _

# A property goes on over indented lines or, in vCard 2.1, over bare lines of base64.
_EMBEDDED = re.compile(
    r"^([\w-]+\.)?(PHOTO|LOGO|SOUND)[;:].*\n([ \t].*\n|[A-Za-z0-9+/=]*\n)*",
    re.IGNORECASE | re.MULTILINE,
)


def read(content: bytes) -> Document:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_text() from error
    if "\0" in text:
        raise _not_text()
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if re.match(r"\s*BEGIN:VCARD", text, re.IGNORECASE):
        text = _EMBEDDED.sub("", text)
    return document([text.rstrip("\n")])


def _not_text() -> Problem:
    return Problem(
        _(
            "This file is not UTF-8 text or another format that I know. If it is text, save it "
            "with the encoding UTF-8 (in Excel: “CSV UTF-8”). Otherwise send a PDF or a photo."
        )
    )
