"""The child process that opens an invoice: its figures if it is electronic, else its text."""

import re
from contextlib import suppress
from io import BytesIO

from bot.invoices import electronic
from bot.invoices.figures import Figures
from bot.media import child, formats
from config.errors import Problem
from config.i18n import _

_XML = rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<"
_PICTURES = {"jpg": b"\xff\xd8\xff", "png": b"\x89PNG"}


def examine(content: bytes) -> dict[str, object]:
    """The extension that fits the content, and either `figures` or `text`."""
    with formats.opening(content):
        return _by_kind(content)


def _by_kind(content: bytes) -> dict[str, object]:
    if re.match(_XML, content):
        return _found("xml", electronic.read(content))
    for extension, signature in _PICTURES.items():
        if content.startswith(signature):
            return _found(extension, _scan())
    if b"%PDF-" not in content[:1024]:
        raise Problem(_("I file invoices as PDF, XML, JPEG or PNG. Export this one as a PDF."))
    return _pdf(content)


def _pdf(content: bytes) -> dict[str, object]:
    from pypdf import PdfReader

    from bot.media import pdf

    reader = PdfReader(BytesIO(content))
    if not reader.is_encrypted or reader.decrypt(""):
        for name in reader.attachments:
            if name.lower().endswith(".xml"):
                with suppress(Problem):  # Some other XML, or a broken one: the pages still tell.
                    return _found("pdf", electronic.read(reader.attachments[name][0]))
        if not any(page.extract_text().strip() for page in reader.pages):
            return _found("pdf", _scan())
    return {"extension": "pdf", "text": pdf.read(content).text}


def _scan() -> Figures:
    return Figures.unread(_("This is a scan or photo, with no text that I could check."))


def _found(extension: str, figures: Figures) -> dict[str, object]:
    return {"extension": extension, "figures": figures.model_dump(mode="json")}


if __name__ == "__main__":
    child.serve(examine)
