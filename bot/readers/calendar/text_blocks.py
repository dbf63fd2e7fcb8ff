"""Cutting iCalendar text into blocks that are parsed singly, so that a bad one spoils no other."""

import quopri
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from config.i18n import _
from config.text import decoded, storable

_FOLD_IN_CHARACTER = re.compile(rb"(?<=[\x80-\xff])\r?\n[ \t](?=[\x80-\xbf])")
_INDENT = re.compile(r"(\n[ \t]+)BEGIN:VEVENT\n")
_KEYWORDS = re.compile(r"\n(?:BEGIN|END|RRULE)[:;].*", re.IGNORECASE)
_BOUNDARY = re.compile(
    r"\n(BEGIN|END): ?(VCALENDAR|VEVENT|VTIMEZONE|VTODO|VJOURNAL|VFREEBUSY|VAVAILABILITY)(?=\n)"
)
_BUSY = re.compile(r"\nFREEBUSY(?![^:\n]*FBTYPE=FREE)[^:\n]*:(.*)", re.IGNORECASE)
_QUOTED = re.compile(r"\n([\w-]+)(;[^:\n]*QUOTED-PRINTABLE[^:\n]*):((?:.*=\n)*.*)", re.IGNORECASE)
_ALARM_LINE = re.compile(
    r"(?:ACTION|TRIGGER|DURATION|REPEAT|DESCRIPTION|ATTACH|ACKNOWLEDGED|X-[\w-]+)[:;]",
    re.IGNORECASE,
)


@dataclass
class Blocks:
    """The parts of a calendar file, as unfolded lines without their BEGIN and END."""

    header: str = ""
    events: list[str] = field(default_factory=list)
    zones: list[str] = field(default_factory=list)
    others: list[tuple[str, str]] = field(default_factory=list)
    """Such as to-dos, each with its kind."""
    lost: int = 0
    """How many events lack their BEGIN."""
    is_complete: bool = False

    def value(self, name: str) -> str:
        """Return a property of the calendar itself."""
        return value_in(self.header, name)


def split(content: bytes, charset: str | None = None) -> list[Blocks]:
    """Return the calendars in a file, of which there is usually one.

    A block without its END runs to the next one. The last block of a cut-off file is dropped.
    """
    calendars: list[Blocks] = []
    _before, *pieces = _BOUNDARY.split(unfolded(content, charset))
    open_kind = ""
    for start in range(0, len(pieces), 3):
        keyword, kind, lines = pieces[start : start + 3]
        begins = keyword == "BEGIN"
        if not calendars or (begins and kind == "VCALENDAR"):
            calendars.append(Blocks())
        calendar, is_last = calendars[-1], start + 3 == len(pieces)
        calendar.is_complete = not begins and kind == "VCALENDAR"
        if not begins or kind == "VCALENDAR":
            calendar.lost += kind == "VEVENT" and open_kind != kind
            calendar.header += lines if begins else ""
        elif is_last:
            break
        elif kind == "VEVENT":
            calendar.events.append(f"{lines}\n")
        elif kind == "VTIMEZONE":
            calendar.zones.append(f"{lines}\n")
        elif kind == "VFREEBUSY" and _BUSY.search(lines):
            calendar.events += _busy_times(lines)
        else:
            calendar.others.append((kind, f"{lines}\n"))
        open_kind = kind if begins else ""
    return calendars


def _busy_times(lines: str) -> Iterator[str]:
    """Yield an event for each period, since a free/busy feed would otherwise look empty."""
    for period in ",".join(_BUSY.findall(lines)).split(","):
        start, _slash, end = period.strip().partition("/")
        length = f"DURATION:{end}" if end.startswith("P") else f"DTEND:{end}"
        yield f"\nUID:{period}\nSUMMARY:{_('Busy')}\nDTSTART:{start}\n{length}\n"


def separate(block: str) -> tuple[str, list[str]]:
    """Return a block's own lines, and the blocks within it, such as alarms, each whole."""
    if "\nBEGIN:" not in block and "\nEND:" not in block:
        return block, []
    own, inner = [], []
    for lines in _runs(block.strip("\n").split("\n")):
        if lines[0].startswith("BEGIN:"):
            inner.append("\n".join(lines))
        elif not lines[0].startswith("END:"):
            own += lines
    return "\n".join(["", *own, ""]), inner


def value_in(lines: str, name: str) -> str:
    """Return the first value of a property that has no colon in its parameters, or ""."""
    found = re.search(rf"\n{name}(?:;[^:\n]*)?:(.*)", lines, re.IGNORECASE)
    return found[1].strip() if found else ""


def _runs(lines: list[str]) -> Iterator[list[str]]:
    """Yield single lines and inner blocks. One without END ends with the lines of an alarm."""
    ends, unclosed = {}, {}
    for number, line in enumerate(lines):
        keyword, _colon, kind = line.partition(":")
        if keyword == "BEGIN":
            unclosed[kind] = number
        elif keyword == "END" and kind in unclosed:
            ends[unclosed.pop(kind)] = number
    start = 0
    while start < len(lines):
        end = ends.get(start, start) + 1
        if lines[start].startswith("BEGIN:") and start not in ends:
            while end < len(lines) and _ALARM_LINE.match(lines[end]):
                end += 1
            yield [*lines[start:end], lines[start].replace("BEGIN", "END", 1)]
        else:
            yield lines[start:end]
        start = end


def unfolded(content: bytes, charset: str | None) -> str:
    """Return whole lines between plain line ends, with keywords in upper case."""
    text = storable(decoded(_FOLD_IN_CHARACTER.sub(b"", content), charset))
    # A byte-order mark is left between files that were joined.
    text = re.sub(r"\r+\n?", "\n", text.replace("\ufeff", "").strip())
    if "\nBEGIN:VEVENT" not in text and (indent := _INDENT.search(text)):
        text = text.replace(indent[1], "\n")  # It comes from a web site's indented template.
    lines = text.replace("\n ", "").replace("\n\t", "").split("\n")
    text = "\n".join(["", *filter(None, map(str.rstrip, lines)), ""])
    return _KEYWORDS.sub(lambda line: line[0].upper(), _QUOTED.sub(_unquoted, text))


def _unquoted(line: re.Match[str]) -> str:
    """Return a line of vCalendar 1.0, as old phones and booking sites write it, in today's form."""
    charset = re.search(r"CHARSET=([\w-]+)", line[2], re.IGNORECASE)
    text = decoded(quopri.decodestring(line[3].encode()), charset[1] if charset else None)
    return f"\n{line[1]}:" + "\\n".join(storable(text).splitlines())
