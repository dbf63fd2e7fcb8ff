"""The documents that were read last, so that a long one is parsed once. They live in memory."""

import asyncio
import hashlib
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from bot.readers import reading
from bot.readers.contents import Document, Picture, Recording, scan_mark
from bot.system.fresh_reads import latest_forgetting
from config.core import Core
from config.errors import UserError

_MOST_CHARACTERS = 50_000_000
_MOST_KEPT = 50

_kept: WeakKeyDictionary[Core, tuple[int | None, dict[str, Document]]] = WeakKeyDictionary()


async def document(core: Core, name: str, media_type: str, content: bytes) -> Document:
    """Return a file's text. A picture is one scanned page. Raises UserError."""
    found = await read(core, name, media_type, content)
    if isinstance(found, Recording):
        raise UserError("That is a recording. The owner can send it in the chat.")
    return Document(scan_mark(1)) if isinstance(found, Picture) else found


async def read(
    core: Core, name: str, media_type: str, content: bytes
) -> Document | Picture | Recording:
    """Read a file, or return it from last time. Raises UserError."""
    zone, digest = core.settings.timezone, await asyncio.to_thread(hashlib.sha256, content)
    key, kept = f"{digest.hexdigest()} {zone} {name}", _current(core)
    found = kept.pop(key, None) or await reading.read(name, media_type, content, zone)
    if isinstance(found, Document):
        kept[key] = found
    while len(kept) > _MOST_KEPT or _characters(kept.values()) > _MOST_CHARACTERS:
        del kept[next(iter(kept))]
    return found


def _characters(documents: Iterable[Document]) -> int:
    return sum(len(each.text) + len(each.exact) for each in documents)


def _current(core: Core) -> dict[str, Document]:
    """Return them, oldest first. Any forgetting drops them all, as any may tell of it."""
    with core.read() as tx:
        forgetting = latest_forgetting(tx)
    if core not in _kept or _kept[core][0] != forgetting:
        _kept[core] = forgetting, {}
    return _kept[core][1]
