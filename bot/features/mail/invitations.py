"""The events in a mail's calendar parts, as a model reads them."""

import re
from itertools import islice
from zoneinfo import ZoneInfo

from bot.readers.mail.message import MailMessage

_MOST_EVENTS = 10
_WORD = re.compile(r"\w+")


def events(message: MailMessage, zone: ZoneInfo) -> list[str]:
    """Return a paragraph for each. Programs send an invitation twice, inline and as a file."""
    if not message.calendars:
        return []
    from bot.readers.calendar import as_text  # Its libraries take a while to load.

    found = (each for part in message.calendars for each in as_text.paragraphs(zone, *part))
    read = list(islice(found, 2 * _MOST_EVENTS + 1))
    distinct = list(dict.fromkeys(read))
    said = _WORD.findall(message.text)
    shown = [_without_repeated_notes(each, said) for each in distinct[:_MOST_EVENTS]]
    if len(distinct) > _MOST_EVENTS or len(read) > 2 * _MOST_EVENTS:
        shown.append("[More events follow. Read the calendar attachment for all.]")
    return shown


def _without_repeated_notes(paragraph: str, said: list[str]) -> str:
    """An invitation's notes are often the text of its mail."""
    facts, _label, notes = paragraph.partition("\nNotes: ")
    ahead = iter(said)
    return facts if all(word in ahead for word in _WORD.findall(notes)) else paragraph
