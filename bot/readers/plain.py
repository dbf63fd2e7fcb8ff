"""Text files of any kind, and contact cards."""

import re

from bot.readers.contents import Document, document
from config.errors import UserError
from config.i18n import _
from config.text import decoded, is_binary

# A property goes on over indented lines or, in vCard 2.1, over bare lines of base64.
_EMBEDDED = re.compile(
    r"^([\w-]+\.)?(PHOTO|LOGO|SOUND)[;:].*\n([ \t].*\n|[A-Za-z0-9+/=]*\n)*",
    re.IGNORECASE | re.MULTILINE,
)


def read(content: bytes) -> Document:
    if is_binary(content):
        raise UserError(
            _(
                "This file is not text or another format that I know. "
                "Save it as a PDF or as UTF-8 text, or send a photo."
            )
        )
    text = decoded(content).replace("\r\n", "\n").replace("\r", "\n")
    if re.match(r"\s*BEGIN:VCARD", text, re.IGNORECASE):
        text = _EMBEDDED.sub("", text)
    return document([text.rstrip("\n")])
