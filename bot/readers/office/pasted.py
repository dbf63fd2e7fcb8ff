"""Documents and slides that are little more than scans or screenshots pasted into them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from io import BytesIO

from PIL import Image, ImageOps

from bot.readers import pictures
from bot.readers.contents import scan_mark
from bot.readers.office.package import Part

KINDS = ("docx", "pptx", "odt", "rtf")
_SMALLEST_SCAN = 500  # Pixels on the long side. Anything less is a logo or a signature.
_RTF_PICTURE = re.compile(rb"(?i)\\pict\b.{0,4000}?[\s}]((?:89504e47|ffd8ff)[\s\da-f]*)", re.DOTALL)


def pages(kind: str, content: bytes) -> dict[int, list[bytes]]:
    """Return the large pictures by slide. In a text document, each counts as a page."""
    found: dict[int, list[bytes]] = defaultdict(list)
    seen = set()
    for slide, picture in _pictures(kind, content):
        if picture not in seen and max(pictures.size(picture)) >= _SMALLEST_SCAN:
            found[slide or len(found) + 1].append(picture)
        seen.add(picture)
    return dict(found)


def marked(text: str, numbers: list[int]) -> str:
    """Return a file's `text` with the marks that have these pages or slides looked at."""
    text = re.sub(r"(?m)^(?:\[image\] *)+$\n?", "", text).rstrip()
    if text.startswith("[Slide 1]"):
        marks = {f"[Slide {number}]": f"\n{scan_mark(number)}" for number in numbers}
        return "\n".join(line + marks.pop(line, "") for line in text.split("\n"))
    first, *others = (f"[Page {number}]\n{scan_mark(number)}" for number in numbers)
    return "\n\n".join([f"{first}\n{text}".rstrip(), *others])


def draw(kind: str, content: bytes, wanted: list[int]) -> dict[int, bytes]:
    """Return JPEGs by page. Several pictures on one slide are set side by side."""
    drawn = {}
    for number, parts in pages(kind, content).items():
        if number in wanted:
            images = [Image.open(BytesIO(pictures.draw(part, [1])[1])) for part in parts]
            drawn[number] = pictures.as_jpeg(_tiled(images))
    return drawn


def _tiled(images: Sequence[Image.Image]) -> Image.Image:
    if len(images) == 1:
        return images[0]
    across = next(count for count in range(1, len(images) + 1) if count**2 >= len(images))
    side = pictures.LONG_SIDE // across
    sheet = Image.new("RGB", (side * across, side * -(-len(images) // across)), "white")
    for index, image in enumerate(images):
        row, column = divmod(index, across)
        sheet.paste(ImageOps.contain(image, (side, side)), (column * side, row * side))
    return sheet


def _pictures(kind: str, content: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each picture of the body with the number of its slide, or 0."""
    if kind == "rtf":
        for digits in (b"".join(each.split()) for each in _RTF_PICTURE.findall(content)):
            yield 0, bytes.fromhex(digits[: len(digits) // 2 * 2].decode())
    elif content.startswith(b"PK"):
        parts = _in_opendocument if kind == "odt" else _in_office
        yield from (
            (slide, part.content) for slide, part in parts(Part.top(content)) if part.exists
        )


def _in_office(top: Part) -> Iterator[tuple[int, Part]]:
    main = top.related("officeDocument")[0]
    slides = [main.follow(entry.get("r:id")) for entry in main.xml.iterfind("sldIdLst/sldId")]
    for number, part in enumerate(slides, 1) if slides else [(0, main)]:
        for each in part.xml.iter():
            if each.tag in ("blip", "imagedata"):
                yield number, part.follow(each.get("r:embed") or each.get("r:id"))


def _in_opendocument(top: Part) -> Iterator[tuple[int, Part]]:
    root = top.at("content.xml").xml
    slides = root.findall("body/*/page")
    for number, page in enumerate(slides, 1) if slides else [(0, root)]:
        yield from ((number, top.at(image.get("href", ""))) for image in page.iter("image"))
