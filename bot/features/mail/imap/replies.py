"""IMAP replies as values, through imapclient's parser.

Its client class is not used. That sends search words with `(`, `{` or a line break unquoted, lets
an unsolicited FETCH overwrite the flags of another mail, and reports a connection that breaks
during login as a wrong password.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from imapclient import imap_utf7
from imapclient.datetime_util import parse_to_datetime
from imapclient.response_parser import parse_response

Items = dict[bytes, Any]
"""A reply's values by their names, such as b"UID"."""


class Folder(NamedTuple):
    name: str
    delimiter: str
    attributes: frozenset[str]
    """In lower case, without the backslash."""


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def encoded_folder(name: str) -> str:
    return quoted(imap_utf7.encode(name).decode())


def folders(lines: list[Any]) -> Iterator[Folder]:
    for line in filter(None, lines):
        if isinstance(line, bytes) and not line.endswith(b'"'):
            # The parser would misread a bare name such as `2026`, `NIL` or `a[b`.
            start, _space, name = line.rpartition(b" ")
            attributes, delimiter = parse_response([start])
        else:
            attributes, delimiter, name = parse_response([line])
        yield Folder(imap_utf7.decode(name), (delimiter or b"").decode(), flags(attributes))


def status(lines: list[Any]) -> Items:
    return _items(parse_response(lines)[-1])


def fetched(lines: list[Any]) -> dict[int, Items]:
    """Return each mail's items by UID. A reply without one was not asked for, and is dropped."""
    found: dict[int, Items] = {}
    for items in map(_items, parse_response(lines)[1::2]):
        if b"UID" in items:
            found.setdefault(items[b"UID"], {}).update(items)
    return found


def content(items: Items) -> bytes | None:
    """Return the part of the message that was fetched. Servers vary in how they spell its name."""
    return next((value for name, value in items.items() if name.startswith(b"BODY[")), None)


def flags(atoms: tuple[bytes | int | None, ...]) -> frozenset[str]:
    named = (each.decode(errors="replace") for each in atoms if isinstance(each, bytes))
    return frozenset(each.lower().removeprefix("\\") for each in named)


def arrival(items: Items) -> datetime:
    # By default the library gives this machine's time, without a zone.
    moment: datetime = parse_to_datetime(items[b"INTERNALDATE"], normalise=False)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def has_attachment(structure: tuple[Any, ...]) -> bool:
    """True if a BODYSTRUCTURE has a part that is named, attached, or not text or a signature."""
    if isinstance(structure[0], tuple):  # A multipart's parts come first, then its subtype.
        subtype = next(n for n, each in enumerate(structure) if not isinstance(each, tuple))
        return any(map(has_attachment, structure[:subtype]))
    media_type = b"/".join(each or b"" for each in structure[:2]).lower()
    if media_type not in (b"text/plain", b"text/html"):
        return not media_type.endswith(b"-signature")
    disposition = structure[9] if len(structure) > 9 else None
    kind, parameters = disposition if isinstance(disposition, tuple) else (b"", None)
    names = [*(structure[2] or ())[::2], *(parameters or ())[::2]]
    is_named = any(each.lower().partition(b"*")[0] in (b"name", b"filename") for each in names)
    return is_named or kind.lower() == b"attachment"


def _items(pairs: tuple[Any, ...]) -> Items:
    return {name.upper(): value for name, value in zip(pairs[::2], pairs[1::2], strict=True)}
