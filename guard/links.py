"""Addresses that stood, whole, in the owner's words or in fetched material.

An address that only a model has written could carry anything it has read to somebody's server.
"""

import re
from collections.abc import Iterable

from config.core import Tx
from config.tables import links
from guard.payloads import fingerprint

_URL = re.compile(r"https?://[^\s<>\"`‹]+", re.IGNORECASE)
_TYPED = re.compile(
    r"(?<![\w@./-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}(?:/[^\s<>\"`]*)?", re.IGNORECASE
)
_MOST_PER_SOURCE = 2000


def in_text(text: str) -> list[str]:
    return _URL.findall(text)


def typed_in(text: str) -> list[str]:
    """People also write `example.com/menu`."""
    bare = _TYPED.findall(text)
    return [
        *in_text(text),
        *(f"{scheme}://{each}" for each in bare for scheme in ("https", "http")),
    ]


def vouch(tx: Tx, urls: Iterable[str], source: str) -> None:
    """Never pass text that a model could have written, such as its own draft read back."""
    for key in list(dict.fromkeys(map(_key, urls)))[:_MOST_PER_SOURCE]:
        if not tx.find(links, hash=key):
            tx.insert(links, hash=key, source=source)


def is_vouched_for(tx: Tx, url: str) -> bool:
    return tx.find(links, hash=_key(url)) is not None


def _key(url: str) -> str:
    """Closing punctuation and the fragment, which no server sees, make no difference."""
    address = url.strip().partition("#")[0]
    for _mark in range(3):  # Few enough that no message can be spelled with them.
        address = address[:-1] if address.endswith(tuple("/.,;:!?)]'")) else address
    return fingerprint(address)
