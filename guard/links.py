"""Addresses that stood, whole, in the owner's words or in fetched material.

An address that only a model has written could carry anything it has read to somebody's server.
"""

import re
from collections.abc import Iterable, Iterator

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


def without_closing_punctuation(candidate: str) -> str:
    """Return an address found in a sentence, without the marks that belong to the sentence."""
    url = candidate.rstrip(".,:;!?'’‘”“»«…。，*)]")
    unclosed = url.count("(") > url.count(")")
    return url + ")" if unclosed and candidate.startswith(")", len(url)) else url


def typed_in(text: str) -> list[str]:
    """People also write `example.com/menu`."""
    bare = _TYPED.findall(text)
    return [
        *in_text(text),
        *(f"{scheme}://{each}" for each in bare for scheme in ("https", "http")),
    ]


def vouch(tx: Tx, urls: Iterable[str], source: str) -> None:
    """Never pass text that a model could have written, such as its own draft read back."""
    distinct = list(dict.fromkeys(urls))[:_MOST_PER_SOURCE]
    for key in {_key(reading) for url in distinct for reading in _readings(url)}:
        if not tx.find(links, hash=key):
            tx.insert(links, hash=key, source=source)


def is_vouched_for(tx: Tx, url: str) -> bool:
    return tx.find(links, hash=_key(url)) is not None


def _readings(url: str) -> Iterator[str]:
    """Closing punctuation may belong to the address or to the sentence around it."""
    yield url
    for _mark in range(3):
        if url.endswith(tuple(".,;:!?)]'")):
            yield (url := url[:-1])


def _key(url: str) -> str:
    """Only what no server sees makes no difference: the fragment, and a slash after a bare host."""
    address = url.strip().partition("#")[0]
    return fingerprint(address.removesuffix("/") if address.count("/") == 3 else address)
