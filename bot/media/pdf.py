"""The text of a PDF, page by page."""

from collections.abc import Iterator
from io import BytesIO

from PIL.Image import Image
from pypdf import PageObject, PdfReader
from pypdfium2 import PdfDocument

from bot.media.contents import Document, document
from config.errors import Problem
from config.i18n import _


def read(content: bytes) -> Document:
    reader = PdfReader(BytesIO(content))
    # The empty password opens a file that only restricts printing or editing.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Problem(
            _("This PDF needs a password. Open it, print it to a new PDF, and send that.")
        )
    return document(_pages(reader))


def _pages(reader: PdfReader) -> Iterator[str]:
    found_text = False
    for number, page in enumerate(reader.pages, start=1):
        text = "\n".join([page.extract_text(), *_form_entries(page)]).strip()
        found_text |= bool(text)
        yield f"[Page {number}]\n{text}\n" if text else f"[Page {number}: blank or scanned]\n"
    if not found_text:
        raise Problem(
            _(
                "This PDF has no text, so it is probably a scan. "
                "Send its pages as photos, or run text recognition (OCR) on it first."
            )
        )


def _form_entries(page: PageObject) -> Iterator[str]:
    """What was typed into a form is not part of the page's text."""
    for annotation in page.annotations or ():
        widget = annotation.get_object()
        if isinstance(widget, dict) and "/T" in widget and "/V" in widget:
            value = widget["/V"]
            if value and isinstance(value, str):
                yield f"{widget['/T']}: {value}"


def draw(content: bytes, pages: list[int], long_side: int) -> Iterator[tuple[int, Image]]:
    """Yield those of `pages` that exist, as a viewer shows them."""
    with PdfDocument(content) as file:
        file.init_forms()
        for number in pages:
            if number <= len(file):
                page = file[number - 1]
                yield number, page.render(scale=long_side / max(page.get_size())).to_pil()
                page.close()
