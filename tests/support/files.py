"""Small files of the kinds that an owner sends."""

import wave
from io import BytesIO

from docx import Document
from openpyxl import Workbook
from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def saved(save, *arguments, **options):
    """The bytes that a library's `save` writes."""
    file = BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def pdf(*pages):
    """One Latin-1 text for each page."""
    writer = PdfWriter()
    font = _names(Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
    for text in pages:
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = _names(Font=_names(F1=font))
        lines = " ".join(f"<{line.encode('latin-1').hex()}> Tj T*" for line in text.splitlines())
        stream = ContentStream(None, writer)
        stream.set_data(f"BT /F1 12 Tf 14 TL 72 770 Td {lines} ET".encode())
        page.replace_contents(stream)
    return saved(writer.write)


def _names(**entries):
    return DictionaryObject(
        (NameObject(f"/{key}"), NameObject(value) if isinstance(value, str) else value)
        for key, value in entries.items()
    )


def docx(text):
    document = Document()
    for line in text.splitlines():
        document.add_paragraph(line)
    return saved(document.save)


def xlsx(rows):
    """One sheet, called "Sheet"."""
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    return saved(workbook.save)


def png(width, height):
    return saved(Image.new("RGB", (width, height), "green").save, "PNG")


def wav(seconds):
    """Silence."""
    file = BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(b"\0\0" * round(8000 * seconds))
    return file.getvalue()
