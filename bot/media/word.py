"""The text of a Word file.

Walks the XML, since python-docx's paragraphs skip content controls and tracked insertions.
"""

from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element, fromstring

from docx.opc.package import OpcPackage

from bot.media.contents import Document, document

# Deleted text, formatting (which holds tab stops), and the second copy of each text box.
_UNSEEN = {"del", "moveFrom", "pPr", "Fallback"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MARGINS = ("header", "footer", "footnotes", "endnotes", "comments")


def read(content: bytes) -> Document:
    return document(_lines(content))


def _lines(content: bytes) -> Iterator[str]:
    main = OpcPackage.open(BytesIO(content)).main_document_part
    yield from _blocks(fromstring(main.blob))
    for margin in _MARGINS:
        texts = [
            "\n".join(_blocks(fromstring(link.target_part.blob)))
            for link in main.rels.values()
            if link.reltype.endswith(f"/{margin}")
        ]
        for text in dict.fromkeys(filter(None, texts)):
            yield f"\n[{margin.capitalize()}]\n{text}"


def _blocks(parent: Element) -> Iterator[str]:
    """A line for each paragraph and table row."""
    for block in _nearest(parent, "p", "tr"):
        if _name(block) == "tr":
            line = "\t".join(map(_cell, _nearest(block, "tc")))
        else:
            bullet = "" if block.find("{*}pPr/{*}numPr") is None else "- "
            line = (text := "".join(_inline(block)).strip("\n")) and bullet + text
        if line.strip():
            yield line


def _cell(cell: Element) -> str:
    # A merged cell is padded, so that the cells after it stay under their headings.
    span = cell.find("{*}tcPr/{*}gridSpan")
    columns = 1 if span is None else int(next(iter(span.attrib.values())))
    return " ".join(" ".join(_blocks(cell)).split()) + "\t" * (columns - 1)


def _inline(paragraph: Element) -> Iterator[str]:
    for piece in _nearest(paragraph, "t", "txbxContent", *_CHARACTERS):
        match _name(piece):
            case "t":
                yield piece.text or ""
            case "txbxContent":
                yield "\n".join(["", *_blocks(piece), ""])
            case name:
                yield _CHARACTERS[name]


def _nearest(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost elements with one of these names, whatever is wrapped around them."""
    for element in parent:
        if _name(element) in names:
            yield element
        elif _name(element) not in _UNSEEN:
            yield from _nearest(element, *names)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
