"""Addresses as people type them: in a sentence, and often without `https://`."""

import re
from contextlib import suppress

from yarl import URL

from bot.system import addresses
from config.errors import UserError
from guard.text import without_closing_punctuation

_ADDRESS = re.compile(
    r"""
      https?://[^\s<>"`]+
    | (?<![\w@./-])
      (?: (?:[\w-]{1,63}\.){1,8}[a-z]{2,24} | \d{1,3}(?:\.\d{1,3}){3} )
      (?![\w.-]*@|[\w-]) (?::\d+)? (?:[/?][^\s<>"`]*)?
    """,
    re.IGNORECASE | re.VERBOSE,
)


def parse(typed: str) -> URL:
    return addresses.parse(typed if has_scheme(typed) else f"https://{typed.strip()}")


def has_scheme(typed: str) -> bool:
    return re.match(r"\s*\w+://", typed) is not None


def holds_address(text: str) -> bool:
    return _ADDRESS.search(text) is not None


def addresses_in(text: str) -> list[str]:
    """Return the usable addresses in `text` as they are written, each page once."""
    found: dict[str, str] = {}
    for written in map(without_closing_punctuation, _ADDRESS.findall(text)):
        with suppress(UserError):
            found.setdefault(_page(written), written)
    return [*found.values()]


def is_same_page(one: str, other: str) -> bool:
    """True if both differ only as a person or a model might spell the same address."""
    return _page(one) == _page(other)


def _page(typed: str) -> str:
    url = parse(without_closing_punctuation(typed.strip()))
    host = (url.raw_host or "").removeprefix("www.")
    port = "" if url.is_default_port() else url.port
    return f"{host}:{port}{url.path.rstrip('/')}?{url.query_string}"
