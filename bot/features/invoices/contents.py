"""The child process that opens an invoice: its fields if it is electronic, else its text."""

import re
from contextlib import suppress

from bot.features.invoices import electronic
from bot.features.invoices.fields import Fields
from bot.readers import child, formats, pictures
from bot.readers.contents import Document, scan_mark
from config.errors import UserError
from config.i18n import _

_XML = rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<"


def examine(content: bytes) -> dict[str, object]:
    """Return the extension that fits the content, and either `fields` or `text`."""
    with formats.opening(content):
        return _by_kind(content)


def _by_kind(content: bytes) -> dict[str, object]:
    if re.match(_XML, content):
        return _found("xml", electronic.read(content))
    if extension := pictures.extension(content):
        pages = pictures.read(content)
        text = pages.text if isinstance(pages, Document) else scan_mark(1)
        return {"extension": extension, "text": text}
    if b"%PDF-" not in content[:1024]:
        raise UserError(_("I file invoices as PDF, XML or a picture. Export this one as a PDF."))
    return _pdf(content)


def _pdf(content: bytes) -> dict[str, object]:
    from bot.readers import pdf

    for name, embedded in pdf.attached(content):
        if name.lower().endswith(".xml"):
            with suppress(UserError):  # Some other XML, or a broken one: the pages still tell.
                return _found("pdf", electronic.read(embedded))
    return {"extension": "pdf", "text": pdf.read(content).text}


def _found(extension: str, fields: Fields) -> dict[str, object]:
    return {"extension": extension, "fields": fields.model_dump(mode="json")}


if __name__ == "__main__":
    child.serve(examine)
