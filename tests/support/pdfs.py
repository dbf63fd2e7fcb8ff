"""PDFs with text at given places, annotations and scanned pages."""

from io import BytesIO

from PIL import Image, ImageDraw
from pypdf import PdfReader, PdfWriter
from pypdf.generic import (
    ArrayObject,
    ContentStream,
    DictionaryObject,
    FloatObject,
    NameObject,
    NumberObject,
    TextStringObject,
)

from tests.support import files


def at(x, y, text, size=11):
    """The instruction that writes `text` in Helvetica."""
    return f"BT /F1 {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET "


def rows(columns, *lines, top=780):
    """A table without rules. `columns` are the cells' left edges."""
    return "".join(
        at(x, top - 16 * number, cell)
        for number, line in enumerate(lines)
        for x, cell in zip(columns, line, strict=False)
        if cell
    )


def pdf(*pages, annotations=(), rotate=0):
    """One string of instructions for each page. The annotations are on the first."""
    writer = PdfWriter(clone_from=BytesIO(files.pdf(*[""] * len(pages))))
    for page, instructions in zip(writer.pages, pages, strict=True):
        stream = ContentStream(None, writer)
        stream.set_data(instructions.encode())
        page.replace_contents(stream)
        page.rotation = rotate
    writer.pages[0][NameObject("/Annots")] = _object(list(annotations))
    return files.saved(writer.write)


def scan(pages, stamp=""):
    """Pages that are pictures, each of the grey 10 times its number."""
    first, *rest = (Image.new("L", (595, 842), 10 * page) for page in range(1, pages + 1))
    writer = PdfWriter(BytesIO(files.saved(first.save, "PDF", save_all=True, append_images=rest)))
    for page in writer.pages if stamp else ():
        page.merge_page(PdfReader(BytesIO(pdf(at(20, 10, stamp)))).pages[0])
    return files.saved(writer.write)


def scan_of(text):
    """A page that shows `text` as a picture, a little askew."""
    page = Image.new("L", (1240, 1754), 245)
    ImageDraw.Draw(page).multiline_text((120, 150), text, fill=30, font_size=28, spacing=14)
    page = page.rotate(0.7, Image.Resampling.BICUBIC, fillcolor=245)
    return files.saved(page.save, "PDF", resolution=150)


def joined(*documents):
    writer = PdfWriter()
    for document in documents:
        writer.append(BytesIO(document))
    return files.saved(writer.write)


def page_numbers(jpegs):
    """Which pages of a `scan` these are."""
    return [round(Image.open(BytesIO(jpeg)).getpixel((99, 99))[0] / 10) for jpeg in jpegs]


def _object(value):
    match value:
        case dict():
            return DictionaryObject({NameObject(f"/{k}"): _object(v) for k, v in value.items()})
        case list():
            return ArrayObject(map(_object, value))
        case str():
            return NameObject(value) if value.startswith("/") else TextStringObject(value)
        case _:
            return NumberObject(value) if isinstance(value, int) else FloatObject(value)
