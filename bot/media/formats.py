"""Tell a file's format by its content and hand it to the reader for that format.

Readers are imported on demand: each file pays for a new process, and needs only one of them.
"""

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib import import_module
from io import BytesIO
from zipfile import ZipFile
from zoneinfo import ZoneInfo

from bot.media import child, plain
from bot.media.contents import Document, Picture, Recording, document
from config.errors import Problem
from config.i18n import _

MAX_UNPACKED_MB = 200

# The first match wins. None may match ordinary text, such as a list that starts with "BMW".
_SIGNATURES = {
    "pdf": rb"(\xef\xbb\xbf)?\s*%PDF-\d",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "old office": rb"\xd0\xcf\x11\xe0",
    "archive": rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|.{256}\0ustar",
    "picture": rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|GIF8[79]a|BM....\0\0\0\0|II\*\0|MM\0\*",
    "heic": rb"\0...ftyp(hei|hev|mif1|msf1|avi[fs])",
    "video": rb"RIFF....AVI |OggS\0.{0,200}theora|\x1aE\xdf\xa3.{0,4000}V_(VP[89]|AV1|MPEG)"
    rb"|\0...ftyp(?!M4[AB]).*hdlr\0{4}....vide",
    "ogg": rb"OggS\0",
    "mp3": rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    "m4a": rb"\0...ftyp",
    "wav": rb"RIFF....WAVE",
    "webm": rb"\x1aE\xdf\xa3",
    "flac": rb"fLaC[\0\x80]",
    "other audio": rb"#!AMR|\xff[\xf0\xf1\xf8\xf9]|FORM....AIF[FC]|caff\0",
}
_CALENDAR = rb"(?i)\W*BEGIN:VCALENDAR"


def parse(
    name: str, media_type: str, content: bytes, zone: ZoneInfo | None = None
) -> Document | Picture | Recording:
    with opening(content):
        if zone and re.match(_CALENDAR, content[:1024].replace(b"\0", b"")):
            from bot.calendar import as_text

            return document(f"{each}\n" for each in as_text.paragraphs(zone, content))
        return _read(_kind(name, media_type, content), content)


@contextmanager
def opening(content: bytes) -> Iterator[None]:
    """Raises Problem for a file that is empty, or that a parser fails on."""
    if not content:
        raise Problem(_("This file is empty. Check that it was saved, and send it again."))
    try:
        yield
    except (Problem, MemoryError, ImportError):
        raise
    except Exception as error:  # Parsers meet a broken file with any exception at all.
        raise Problem(
            _("This file is damaged or incomplete. Save or export it again, and send the new copy.")
        ) from error


def _kind(name: str, media_type: str, content: bytes) -> str:
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            if kind == "old office":
                from bot.media.sheets import xls

                return "xls" if xls.is_workbook(content) else kind
            return _kind_of_zip(content) if kind == "zip" else kind
    # A PDF may start with stray bytes, but a text may also just mention the signature.
    called_pdf = name.lower().endswith(".pdf") or media_type == "application/pdf"
    return "pdf" if called_pdf and b"%PDF-" in content[:1024] else "text"


def _kind_of_zip(content: bytes) -> str:
    with ZipFile(BytesIO(content)) as archive:
        # The declared sizes can be trusted, since zipfile never reads past them.
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB * 10**6:
            raise Problem(
                _(
                    "This file unpacks to more than {limit} MB. Send only the part that matters."
                ).format(limit=MAX_UNPACKED_MB)
            )
        names = archive.namelist()
        if "mimetype" in names and b"opendocument.spreadsheet" in archive.read("mimetype"):
            return "ods"
    if "xl/workbook.bin" in names:
        return "xlsb"
    folders = {name.partition("/")[0] for name in names}
    if {"mimetype", "content.xml"} <= folders or "Index" in folders:
        return "other office"
    if "[Content_Types].xml" in names:
        for folder, kind in {"word": "docx", "xl": "xlsx", "ppt": "slides"}.items():
            if folder in folders:
                return kind
    return "archive"


def _read(kind: str, content: bytes) -> Document | Picture | Recording:
    match kind:
        case "text":
            return plain.read(content)
        case "pdf":
            from bot.media import pdf

            return pdf.read(content)
        case "docx":
            from bot.media import word

            return word.read(content)
        case "xlsx" | "xls" | "xlsb" | "ods":
            workbook: Document = import_module(f"bot.media.sheets.{kind}").read(content)
            return workbook
        case "picture":
            from bot.media import pictures

            return pictures.read(content)
        case "ogg" | "mp3" | "m4a" | "wav" | "webm" | "flac":
            from bot.media import recordings

            return recordings.read(content, kind)
        case _:
            raise Problem(_what_to_send_instead(kind))


def _what_to_send_instead(kind: str) -> str:
    return {
        # Office wraps a password-protected file in its old container format.
        "old office": _(
            "This Office file is in an old format or has a password. "
            "Save it as `.docx`, `.xlsx` or PDF without a password, and send that."
        ),
        "other office": _(
            "I cannot read OpenDocument, Pages, Numbers or `.xlsb` files. "
            "Export it as `.docx`, `.xlsx` or PDF, and send that."
        ),
        "slides": _("I cannot read slides. Export them as a PDF, and send that."),
        "archive": _("I cannot open archives. Unpack it, and send the files one by one."),
        "heic": _("I cannot read HEIC or AVIF pictures. Send it as a JPEG or a screenshot."),
        "video": _("I cannot watch videos. Send a screenshot or a voice note instead."),
        "other audio": _("I cannot read this audio format. Send it as MP3, M4A, OGG or WAV."),
    }[kind]


def _as_json(name: str, media_type: str, zone: str, content: bytes) -> object:
    result = parse(name, media_type, content, ZoneInfo(zone) if zone else None)
    if isinstance(result, Picture):
        return {"jpeg": b64encode(result.jpeg).decode()}
    return asdict(result)


if __name__ == "__main__":
    child.serve(_as_json)
