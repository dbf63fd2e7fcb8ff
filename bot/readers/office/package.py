"""The zipped XML that Office and OpenDocument files are made of.

Namespaces are dropped, since they differ between versions of a format while the names stay.
"""

import posixpath
from collections.abc import Iterator
from functools import cache, cached_property
from io import BytesIO
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile


class Relation(NamedTuple):
    kind: str
    target: str


class Part:
    """One file in the archive, and the way to those that it refers to."""

    def __init__(self, members: "_Members", path: str) -> None:
        self._members, self._path = members, path

    @classmethod
    def top(cls, content: bytes) -> "Part":
        return cls(_Members(content), "")

    @property
    def exists(self) -> bool:
        return self._path.lower() in self._members.names

    @property
    def content(self) -> bytes:
        return self._members.archive.read(self._members.names[self._path.lower()])

    @cached_property
    def xml(self) -> Element:
        return tree(self.content)

    def at(self, target: str) -> "Part":
        path = posixpath.join("/", posixpath.dirname(self._path), unquote(target))
        path = posixpath.normpath(path).lstrip("/")
        return self._members.parts.setdefault(path, Part(self._members, path))

    def address(self, relation: str | None) -> str:
        """Return the target of the relation with this id, or ""."""
        found = self._relations.get(relation or "")
        return found.target if found else ""

    def follow(self, relation: str | None) -> "Part":
        return self.at(self.address(relation))

    def related(self, *kinds: str) -> list["Part"]:
        parts = (self.at(each.target) for each in self._relations.values() if each.kind in kinds)
        return [part for part in parts if part.exists]

    def related_xml(self, *kinds: str) -> Element:
        """Return the first related part's XML, or an empty element."""
        return next((part.xml for part in self.related(*kinds)), Element(""))

    @cached_property
    def _relations(self) -> dict[str, Relation]:
        listed = self.at(f"_rels/{posixpath.basename(self._path)}.rels")
        return {
            each.get("Id", ""): Relation(
                each.get("Type", "").rpartition("/")[2], each.get("Target", "")
            )
            for each in (listed.xml if listed.exists else ())
        }


class _Members:
    def __init__(self, content: bytes) -> None:
        self.archive = ZipFile(BytesIO(content))
        self.names = {name.replace("\\", "/").lower(): name for name in self.archive.namelist()}
        self.parts: dict[str, Part] = {}


def tree(content: bytes) -> Element:
    root = fromstring(content)
    for element in root.iter():
        element.tag = _short(element.tag)
        if element.keys():
            element.attrib = {_short(name): value for name, value in element.items()}
    return root


def nearest(parent: Element, *tags: str) -> Iterator[Element]:
    """Yield the outermost elements with one of these tags, whatever is wrapped around them."""
    for element in children(parent):
        if element.tag in tags:
            yield element
        else:
            yield from nearest(element, *tags)


def children(parent: Element) -> list[Element]:
    """Return the children, but only the first of several versions of the same content."""
    return parent[:1] if parent.tag == "AlternateContent" else list(parent)


def attribute(parent: Element | None, path: str, name: str = "val") -> str:
    """Return an attribute of the element at `path`, or ""."""
    element = None if parent is None else parent.find(path)
    return "" if element is None else element.get(name, "")


def integer(text: str | None, default: int) -> int:
    return int(text) if text and text.removeprefix("-").isdecimal() else default


@cache
def _short(name: str) -> str:
    """Drop the namespace. A relation's id keeps a prefix, as its element may have an id too."""
    namespace, _brace, local = name.rpartition("}")
    return f"r:{local}" if namespace.endswith("/relationships") else local
