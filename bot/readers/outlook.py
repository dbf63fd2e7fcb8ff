"""Outlook's `.msg` files as ordinary mail, so that one reader reads both."""

import struct
from datetime import UTC, datetime, timedelta
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.parser import HeaderParser
from email.utils import format_datetime, quote
from io import BytesIO

from compressed_rtf import decompress
from olefile import OleFileIO

from bot.readers.office import code_pages, rtf
from config.errors import UserError
from config.i18n import _
from config.text import decoded, header_text

# The numbers of properties, from Microsoft's MS-OXPROPS. A person is a name and two addresses.
_CLASS, _SUBJECT, _SENT, _RECEIVED = 0x001A, 0x0037, 0x0039, 0x0E06
_BODY, _RTF, _HTML, _HTML_CODE_PAGE, _CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FDE, 0x3FFD
_AUTHOR, _SENDER = (0x0042, 0x5D02, 0x0065), (0x0C1A, 0x5D01, 0x0C1F)
_RECIPIENT, _RECIPIENT_KIND = (0x3001, 0x39FE, 0x3003), 0x0C15
_DATA, _ADDRESS, _MEDIA_TYPE, _FILE_NAMES = 0x3701, 0x370D, 0x370E, (0x3707, 0x3704, 0x3001)
_HEADERS, _HEADERS_TITLE = 0x007D, "Microsoft Mail Internet Headers Version 2.0"
_PLACE, _START, _END, _ALL_DAY, _REPEATS = 0x8208, 0x820D, 0x820E, 0x8215, 0x8232


def as_mail(content: bytes) -> bytes:
    with OleFileIO(BytesIO(content)) as file:
        item = _Item(file, file.root, "", header=32)
        if item.text(_CLASS).startswith(("IPM.Contact", "IPM.DistList")):
            raise UserError(_("This is an Outlook contact. Save it as a vCard, and send that."))
        return _mail(item)


def _mail(item: "_Item") -> bytes:
    attachments = item.children("__attach", header=8)
    if "SMIME" in item.text(_CLASS).upper():
        for each in attachments:  # A signed mail is kept as it came, with its attachments.
            if each.text(_MEDIA_TYPE) == "multipart/signed":
                return _head(item) + each.data(_DATA)
    mail = MIMEMultipart()
    for part in filter(None, [_body(item), _event(item)]):
        mail.attach(part)
    for attachment in attachments:
        name = next(filter(None, map(attachment.text, _FILE_NAMES)), "attachment")
        inner = attachment.children(f"__substg1.0_{_DATA:04X}000D", header=24)
        is_mail = inner and inner[0].text(_CLASS)
        # Of a file in OneDrive or on a server, there is only the address.
        data = attachment.data(_DATA) or attachment.text(_ADDRESS).encode()
        part = MIMEApplication(_mail(inner[0]) if is_mail else data)
        part.add_header("Content-Disposition", "attachment", filename=header_text(name))
        mail.attach(part)
    return _head(item) + mail.as_bytes()


def _head(item: "_Item") -> bytes:
    recipients = item.children("__recip", header=8)
    sent = item.time(_SENT) or item.time(_RECEIVED)
    headers = {"From": _person(item, _AUTHOR) or _person(item, _SENDER)}
    received = HeaderParser().parsestr(item.text(_HEADERS).removeprefix(_HEADERS_TITLE).lstrip())
    if "@" not in headers["From"]:
        headers["From"] = " ".join(received.get("From", headers["From"]).split())
    headers["Reply-To"] = " ".join(received.get("Reply-To", "").split())
    headers["Date"] = format_datetime(sent) if sent else ""
    for kind, name in enumerate(("To", "Cc", "Bcc"), 1):
        people = (each for each in recipients if each.number(_RECIPIENT_KIND) & 3 == kind)
        headers[name] = ", ".join(_person(each, _RECIPIENT) for each in people)
    headers["Subject"] = header_text(item.text(_SUBJECT))
    return "".join(f"{name}: {value}\n" for name, value in headers.items()).encode()


def _person(item: "_Item", properties: tuple[int, int, int]) -> str:
    name, *addresses = (header_text(item.text(each)) for each in properties)
    # Within a company, the address may be only an entry in its directory.
    address = next((f"<{each}>" for each in addresses if "@" in each and each[0] != "/"), "")
    needs_quotes = any(sign in name for sign in '",;:()<>@')
    return " ".join(filter(None, [f'"{quote(name)}"' if needs_quotes else name, address]))


def _body(item: "_Item") -> Message:
    """Return the richest version. Outlook often keeps the HTML only inside compressed RTF."""
    html = decoded(item.data(_HTML), item.charset(_HTML_CODE_PAGE), is_html=True) or item.text(
        _HTML
    )
    text = item.text(_BODY)
    if not html and (packed := item.data(_RTF)):
        rich = decompress(packed)
        if not (html := rtf.wrapped_html(rich)) and not (text and rb"\fromtext" in rich[:200]):
            text = "\n".join(rtf.lines(rich))
    return MIMEText(html or text, "html" if html else "plain", "utf-8")


def _event(item: "_Item") -> Message | None:
    """Return an appointment or an invitation as the calendar part that other programs send."""
    named = item.named()
    start, end = (item.time(named.get(each, 0)) for each in (_START, _END))
    if not (start and end):
        return None
    from icalendar import Calendar, Event

    event, calendar = Event(), Calendar()
    for name, moment in (("dtstart", start), ("dtend", end)):
        # A whole day is stored as its midnight, somewhere on earth.
        day = (moment + timedelta(hours=13)).date()
        event.add(name, day if item.number(named.get(_ALL_DAY, 0)) & 0xFF else moment)
    repeats = item.text(named.get(_REPEATS, 0))
    event.add("summary", item.text(_SUBJECT) + f" (repeats: {repeats})" * bool(repeats))
    event.add("location", item.text(named.get(_PLACE, 0)))
    if "Canceled" in item.text(_CLASS):
        calendar.add("method", "CANCEL")
    calendar.add_component(event)
    return MIMEText(calendar.to_ical().decode(), "calendar", "utf-8")


class _Item:
    """A folder in the file: a message, a recipient or an attachment."""

    def __init__(
        self, file: OleFileIO, folder: object, path: str, *, header: int, charset: str | None = None
    ) -> None:
        self._file, self._path = file, path
        self._entries = {each.name.upper(): each for each in getattr(folder, "kids", ())}
        table = self._stream("__properties_version1.0")[header:]
        rows = struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16])
        self._numbers: dict[int, int] = dict(rows)
        self._charset = self.charset(_CODE_PAGE) or charset or self.charset(_HTML_CODE_PAGE)

    def number(self, key: int) -> int:
        return self._numbers.get(key, 0) & 0xFFFFFFFF

    def time(self, key: int) -> datetime | None:
        seconds = self._numbers.get(key, 0) // 10**7
        return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds) if seconds else None

    def charset(self, key: int) -> str | None:
        return code_pages.charset(self.number(key))

    def data(self, key: int) -> bytes:
        return self._stream(f"__substg1.0_{key:04X}0102")

    def text(self, key: int) -> str:
        wide, narrow = (self._stream(f"__substg1.0_{key:04X}{kind}") for kind in ("001F", "001E"))
        return (decoded(wide, "utf-16-le") if wide else decoded(narrow, self._charset)).strip("\0")

    def children(self, prefix: str, *, header: int) -> list["_Item"]:
        return [
            _Item(self._file, entry, f"{self._path}{name}/", header=header, charset=self._charset)
            for name, entry in sorted(self._entries.items())
            if name.startswith(prefix.upper())
        ]

    def named(self) -> dict[int, int]:
        """Return the keys that this file gives to the properties of appointments."""
        path = "__nameid_version1.0/__substg1.0_00030102"
        table = self._file.openstream(path).read() if self._file.exists(path) else b""
        rows = struct.iter_unpack("<IHH", table)
        return {known: 0x8000 + index for known, kind, index in rows if not kind & 1}

    def _stream(self, name: str) -> bytes:
        found = name.upper() in self._entries
        return bytes(self._file.openstream(self._path + name).read()) if found else b""
