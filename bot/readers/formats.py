"""Hand a file to the reader for its format.

Readers are imported on demand: each file pays for a new process, and needs only one of them.
"""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from importlib import import_module
from zoneinfo import ZoneInfo

from bot.readers import child
from bot.readers.contents import Document, Picture, Recording, document, without_scans
from bot.readers.detection import format_of, refusal
from config.errors import UserError
from config.i18n import _

# The modules in this package whose `read` takes nothing but the content.
_READERS = {
    "text": "plain",
    "calendar": "plain",  # Only if there is no time zone to read it in.
    "pdf": "pdf",
    "picture": "pictures",
    **{kind: f"sheets.{kind}" for kind in ("xlsx", "xls", "xlsb", "ods", "spreadsheetml")},
}
_DEEPEST = 4  # Files within files.


def parse(
    name: str, media_type: str, content: bytes, zone: ZoneInfo | None = None, depth: int = 0
) -> Document | Picture | Recording:
    """Read a file that lies inside `depth` others. Raises UserError."""
    with opening(content):
        inner = partial(_read_inner, zone=zone, depth=depth + 1)
        match kind := format_of(name, media_type, content):
            case "calendar" if zone:
                from bot.readers.calendar import as_text

                return document(f"{each}\n" for each in as_text.paragraphs(zone, content))
            case "docx" | "pptx" | "odt" | "rtf":
                from bot.readers.office import documents

                return documents.read(kind, content, partial(inner, "included.html", ""))
            case "mail":
                from bot.readers import saved_mail

                return saved_mail.read(content, zone, inner)
            case "msg":
                from bot.readers import outlook, saved_mail

                return saved_mail.read(outlook.as_mail(content), zone, inner)
            case "html" | "mhtml" | "webarchive":
                from bot.readers import saved_page

                return saved_page.read(kind, content)
            case "ogg" | "mp3" | "m4a" | "wav" | "webm" | "flac":
                from bot.readers import recordings

                return recordings.read(content, kind)
        if kind not in _READERS:
            raise refusal(kind)
        contents: Document | Picture = import_module(f"bot.readers.{_READERS[kind]}").read(content)
        return contents


@contextmanager
def opening(content: bytes) -> Iterator[None]:
    """Raise UserError for a file that is empty, or that a parser fails on."""
    if not content:
        raise UserError(_("This file is empty. Check that it was saved, and send it again."))
    try:
        yield
    except (UserError, MemoryError, ImportError):
        raise
    except Exception as error:  # Parsers meet a broken file with any exception at all.
        raise UserError(
            _("This file is damaged or incomplete. Save or export it again, and send the new copy.")
        ) from error


def _read_inner(
    name: str, media_type: str, content: bytes, *, zone: ZoneInfo | None, depth: int
) -> str:
    """Return the text of a file within a file, or a line that says why it is not read."""
    if depth > _DEEPEST:
        return "[Not read: it is inside too many other files.]"
    try:
        contents = parse(name, media_type, content, zone, depth)
    except UserError as problem:
        return f"[Not read: {problem}]"
    alone = "The owner can send it as a file of its own."
    if not isinstance(contents, Document):
        return f"[Not read: a picture or a recording. {alone}]"
    return without_scans(contents.text, f"[Not read: a scanned page. {alone}]")


def _as_json(name: str, media_type: str, zone: str, content: bytes) -> object:
    result = parse(name, media_type, content, ZoneInfo(zone) if zone else None)
    if isinstance(result, Picture):
        return {"jpeg": b64encode(result.jpeg).decode()}
    return asdict(result)


if __name__ == "__main__":
    child.serve(_as_json)
