"""Tell a file's format by its content. Its name only settles what the content leaves open."""

import re
from io import BytesIO
from zipfile import ZipFile

from config.errors import UserError
from config.i18n import _
from config.text import decoded

MAX_UNPACKED_MB = 200

# The first match wins. None may match ordinary text, such as a list that starts with "BMW".
_SIGNATURES = {
    "pdf": rb"(\xef\xbb\xbf)?\s*%PDF-\d",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "compound": rb"\xd0\xcf\x11\xe0",
    "rtf": rb"(\xef\xbb\xbf)?\s*\{\\rtf\d?\b",
    "webarchive": rb"bplist00.*WebMainResource",
    "archive": rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|.{256}\0ustar",
    "picture": rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|GIF8[79]a|BM....\0\0\0\0|II[*+]\0|MM\0[*+]"
    rb"|\0...ftyp(hei|hev|mif1|msf1|avi[fs])",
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
_OFFICE_FOLDERS = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_OPENDOCUMENT = {"text": "odt", "presentation": "odt", "graphics": "odt", "spreadsheet": "ods"}
_STREAMS = {"__properties_version1.0": "msg", "EncryptedPackage": "locked"}
_HEADER = re.compile(r"([!-9;-~]+) *:(.*)\n(?:[ \t].*\n)*")
_PROLOGUE = re.compile(r"\A\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*)*", re.DOTALL)
_START = 200_000  # Mail that has passed many servers has long headers.


def format_of(name: str, media_type: str, content: bytes) -> str:
    """Return the file's format. Raises UserError for an archive that is too large to open."""
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            if kind == "compound":
                return _format_of_compound(content)
            return _format_of_zip(content) if kind == "zip" else kind
    extension = name.lower().rpartition(".")[2]
    # A PDF may start with stray bytes, but a text may also just mention the signature.
    if (extension == "pdf" or media_type == "application/pdf") and b"%PDF-" in content[:1024]:
        return "pdf"
    return _format_of_text(extension, media_type, decoded(content[:_START]))


def refusal(kind: str) -> UserError:
    """Return the error for a kind that is not read. It says what to send instead."""
    advice = {
        "locked": _("This file has a password. Save it without one, and send that."),
        "old office": _(
            "This Office file is in an old format. Save it as `.docx`, `.pptx` or PDF, "
            "and send that."
        ),
        "other office": _(
            "I cannot read this format. Export it as `.docx`, `.xlsx`, `.pptx` or PDF, "
            "and send that."
        ),
        "archive": _("I cannot open archives. Unpack it, and send the files one by one."),
        "video": _("I cannot watch videos. Send a screenshot or a voice note instead."),
        "other audio": _("I cannot read this audio format. Send it as MP3, M4A, OGG or WAV."),
    }
    return UserError(advice[kind])


def _format_of_text(extension: str, media_type: str, start: str) -> str:
    if re.match(r"(?i)\W*BEGIN:VCALENDAR", start):
        return "calendar"
    headers = _headers(start)
    names = set(headers)
    is_page = "multipart/related" in headers.get("content-type", "")
    if is_page and not ({"to", "received"} & names or {"from", "message-id"} <= names):
        return "mhtml"
    # A memo may start with From and Subject too.
    is_sent = {"from", "to"} & names and {"message-id", "mime-version", "received"} & names
    called_mail = extension in ("eml", "emlx", "mbox") or media_type == "message/rfc822"
    if is_sent or (called_mail and headers):
        return "mail"
    markup = _PROLOGUE.sub("", start, count=1).lower()
    if re.match(r"<office:document\s[^>]*opendocument\.(text|presentation)", markup):
        return "odt"
    if re.match(r"<(\w+:)?workbook\s[^>]*schemas-microsoft-com:office:spreadsheet", markup):
        return "spreadsheetml"
    if extension in ("html", "htm") or re.match(r"<(!doctype\s+html|html)\b", markup):
        return "html"
    # Many an export called .xls or .doc is HTML. Other text may start with a tag too.
    has_tag = re.match(r"<(table|meta|style|head|body|div|p|h\d)\b", markup)
    return "html" if has_tag and extension in ("xls", "doc") else "text"


def _headers(start: str) -> dict[str, str]:
    """Return the mail headers that the text starts with, by their names in lower case."""
    start = re.sub(r"\A\s*((From .*|\d+ *)\n)?", "", re.sub(r"\r\n?", "\n", start))
    headers, position = {}, 0
    while header := _HEADER.match(start, position):
        headers[header[1].lower()], position = header[2].lower(), header.end()
    return headers


def _format_of_compound(content: bytes) -> str:
    """Look into the container that Office used before 2007, and still uses for passwords."""
    from olefile import OleFileIO

    from bot.readers.sheets import xls

    if xls.is_workbook(content):
        return "xls"
    with OleFileIO(BytesIO(content)) as file:
        return next((kind for name, kind in _STREAMS.items() if file.exists(name)), "old office")


def _format_of_zip(content: bytes) -> str:
    with ZipFile(BytesIO(content)) as archive:
        # The declared sizes can be trusted, since zipfile never reads past them.
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB * 10**6:
            raise UserError(
                _(
                    "This file unpacks to more than {limit} MB. Send only the part that matters."
                ).format(limit=MAX_UNPACKED_MB)
            )
        names = archive.namelist()
        declared = archive.read("mimetype")[:100] if "mimetype" in names else b""
        if family := re.search(r"opendocument\.([a-z]+)", declared.decode("latin-1")):
            manifest = "META-INF/manifest.xml"
            if manifest in names and b"encryption-data" in archive.read(manifest):
                return "locked"
            return _OPENDOCUMENT.get(family[1], "other office")
    if "xl/workbook.bin" in names:
        return "xlsb"
    folders = [re.split(r"[/\\]", name)[0] for name in names]
    if "[Content_Types].xml" in names:
        return next(filter(None, map(_OFFICE_FOLDERS.get, folders)), "other office")
    return "other office" if {"Index", "Index.zip"} & set(folders) else "archive"
