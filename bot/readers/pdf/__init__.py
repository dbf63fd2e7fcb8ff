"""A PDF page by page: its text as it is laid out, and a mark on pages that must be looked at."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO

from PIL.Image import Image
from pypdf import PdfReader
from pypdfium2 import PdfDocument, PdfiumError, PdfObject, PdfPage, raw

from bot.readers.contents import Document, document, scan_mark
from bot.readers.pdf import annotations, grids
from bot.readers.pdf.annotations import Additions
from bot.readers.pdf.layout import Layout
from bot.readers.pdf.phrases import Box, Lettering, Phrase
from config.errors import UserError
from config.i18n import _, number

MOST_PAGES = 1000

# A picture over the whole page is a scan if fewer letters than this are on it, such as a stamp.
_LETTERS_ON_A_SCAN = 800
_SMALLEST_SCAN = 0.15  # Of the page. Anything less is a logo.
_SMALLEST_BACKGROUND = 0.8  # Stationery, or a scan whose text was recognised.
_CURVES_OF_OUTLINED_TEXT = 2000
_NO_LETTERS = ("Cc", "Co", "Cn", "So")  # What a font gives that does not name its characters.


def read(content: bytes) -> Document:
    with _open(content) as file:
        if len(file) > MOST_PAGES:
            text = _("This PDF has more than {limit} pages. Send only the part that matters.")
            raise UserError(text.format(limit=number(MOST_PAGES)))
        return document(_pages(file, content))


def draw(content: bytes, pages: list[int], long_side: int) -> Iterator[tuple[int, Image]]:
    """Yield those of `pages` that exist, as a viewer shows them."""
    with _open(content) as file:
        file.init_forms()
        for wanted in (each for each in pages if each <= len(file)):
            page = file[wanted - 1]
            yield wanted, page.render(scale=(long_side - 0.5) / max(page.get_size())).to_pil()
            page.close()


def attached(content: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file that is embedded."""
    with _open(content) as file:
        for each in map(file.get_attachment, range(file.count_attachments())):
            with suppress(PdfiumError):
                yield each.get_name(), bytes(each.get_data())


def _open(content: bytes) -> PdfDocument:
    try:
        return PdfDocument(content)
    except PdfiumError as error:
        if error.err_code not in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise
        text = _("This PDF needs a password. Open it, print it to a new PDF, and send that.")
        raise UserError(text) from None


def _pages(file: PdfDocument, content: bytes) -> Iterator[str]:
    layout = Layout()
    # PDFium reads text quickly, but tells too little of annotations.
    objects = cache(lambda: PdfReader(BytesIO(content)))
    for index in range(len(file)):
        page = file[index]
        lettering = Lettering(page.get_textpage(), page.get_rotation())
        drawn = list(page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE]))
        paths = [each for each in drawn if each.type == raw.FPDF_PAGEOBJ_PATH]
        for path in paths:
            lettering.strike_along(_bounds(path))
        added = Additions()
        if raw.FPDFPage_GetAnnotCount(page):
            with added.despite_damage():
                annotations.read(objects().pages[index], lettering, added)
        quarters = lettering.quarters
        rules = grids.Rules(line.turned(quarters) for line in grids.lines(paths))
        phrases = lettering.phrases(rules.divide)
        phrases += [_placed(box.turned(quarters), text, phrases) for box, text in added.placed]
        lines = list(layout.page(phrases, rules.grids()))
        lines += [line for some in lettering.others() for line in layout.lines(some)]
        lines += added.notes
        if added.has_drawing or _is_picture(page, lettering, drawn):
            lines.insert(0, scan_mark(index + 1))
        elif _SMALLEST_SCAN < _share_of_images(page, drawn) < _SMALLEST_BACKGROUND:
            lines.append("[A picture here is not shown. The owner can send a screenshot of it]")
        page.close()
        yield "\n".join([f"[Page {index + 1}]", *(lines or ["[Page is blank]"])]).rstrip() + "\n"
    if names := [file.get_attachment(at).get_name() for at in range(file.count_attachments())]:
        yield f"[Embedded files, not read: {', '.join(names)}]"


def _placed(box: Box, text: str, printed: Sequence[Phrase]) -> Phrase:
    """Return an addition as a phrase on the printed line that it was written beside."""
    middle = max(box.middle, box.top - 10)
    beside = [each for each in printed if box.bottom <= each.middle <= box.top]
    if line := min(beside, key=lambda each: abs(each.middle - middle), default=None):
        middle = line.middle
    return Phrase(text, box.left, box.right, middle, 10, line.order if line else 0)


def _bounds(drawn: PdfObject) -> Box:
    bounds = drawn.get_bounds()
    while drawn := drawn.container:
        bounds = drawn.get_matrix().on_rect(*bounds)
    return Box(*bounds)


def _is_picture(page: PdfPage, lettering: Lettering, drawn: Sequence[PdfObject]) -> bool:
    """True if the text leaves out what the page says: it is scanned, drawn or in a broken font."""
    if not (count := len(lettering.letters)):
        return bool(drawn)
    used = Counter(each.text[0] for each in lettering.letters)
    if sum(n for char, n in used.items() if unicodedata.category(char) in _NO_LETTERS) > count / 3:
        return True
    if count >= _LETTERS_ON_A_SCAN:
        return False
    curves = sum(max(raw.FPDFPath_CountSegments(each), 0) for each in drawn)
    is_scan = _share_of_images(page, drawn) > max(_SMALLEST_SCAN, count / _LETTERS_ON_A_SCAN)
    return is_scan or curves > _CURVES_OF_OUTLINED_TEXT


def _share_of_images(page: PdfPage, drawn: Sequence[PdfObject]) -> float:
    images = [_bounds(each) for each in drawn if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    return sum((it.right - it.left) * it.height for it in images) / float(
        math.prod(page.get_size())
    )
