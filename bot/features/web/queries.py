"""What may be asked of a search provider."""

import re
import unicodedata
from urllib.parse import unquote_plus

from config.errors import UserError
from config.settings import Settings
from guard import secrets, sensitive

LONGEST = 200
MOST_WORDS = 40

# "!g" and "\" send the query elsewhere; a leading ":", "?" or "<" steers SearXNG.
_COMMANDS = re.compile(r"[!\\]|(?<![^\s!\\])[:?<]+")


def screened(query: str, settings: Settings) -> str:
    spaced = " ".join(unicodedata.normalize("NFKC", query).split())
    words = _COMMANDS.sub(" ", "".join(filter(str.isprintable, spaced))).split()
    plain = " ".join(words)
    if not plain or len(plain) > LONGEST or len(words) > MOST_WORDS:
        raise UserError(f"A query has 1 to {MOST_WORDS} words and at most {LONGEST} characters.")
    refuse_private(plain, settings)
    return plain


def refuse_private(outgoing: str, settings: Settings) -> None:
    for text in (outgoing, unquote_plus(outgoing)):
        if secrets.holds_secret(text, settings):
            raise UserError("It holds a secret, which is sent to nobody.")
        if kinds := sensitive.found(text, settings):
            raise UserError(f"It holds {', '.join(kinds)}, which is sent to nobody.")
