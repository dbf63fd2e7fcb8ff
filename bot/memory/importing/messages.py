"""JSON Lines of messages, checked as a whole."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, tzinfo

from bot.memory.search.index import Imported
from config.errors import UserError
from config.i18n import _, number
from config.text import storable

LONGEST_TEXT = 100_000
_LONGEST_NAME = 200
_FIELDS = ("id", "at", "speaker", "text")
_EXAMPLE = '{"id": 1, "at": "2026-05-08T13:56:00", "speaker": "Ines", "text": "Hello"}'
# Passing over brackets and commas makes a JSON array the same as its lines.
_BETWEEN = re.compile(r"[\s,\[\]]*")
_UNIX_TIME = re.compile(r"([0-9]{9,10})(?:[0-9]{3})?(?:\.[0-9]+)?")
_OTHER_DAY = re.compile(r"(\d{4}/\d+/\d+|\d+\.\d+\.\d{4}|\d+ \w+ \d{4}|\w+ \d+, \d{4}),?")
# Those that can be read in only one way, which 01/02/2024 cannot.
_DAY_FORMATS = ("%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y")
_NUMERIC = "№"
"""Before a stored id that was a number, so that it comes back as one."""


def read(text: str, zone: tzinfo) -> list[Imported]:
    """Return the messages that have text, oldest first."""
    found: dict[str, tuple[int, Imported]] = {}
    for line, value in _values(text):
        try:
            message = _message(value, zone)
        except UserError as problem:
            raise UserError(_("Line {line}: {cause}").format(line=line, cause=problem)) from None
        first_line, first = found.setdefault(message.id, (line, message))
        if first != message:
            words = _("Lines {first} and {line} have the same id, {id}. Give each message its own.")
            raise UserError(words.format(first=first_line, line=line, id=as_given(message.id)))
    worded = (message for _line, message in found.values() if message.text)
    return sorted(worded, key=lambda message: message.at)


def as_given(stored_id: str) -> str | int:
    return int(stored_id[1:]) if re.fullmatch(rf"{_NUMERIC}-?[0-9]+", stored_id) else stored_id


def _values(text: str) -> Iterator[tuple[int, object]]:
    decoder, line, start, end = json.JSONDecoder(strict=False), 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            words = _("Line {line} is not valid JSON ({cause}). A line looks like this: {example}")
            cause = getattr(error, "msg", type(error).__name__)
            raise UserError(words.format(line=line, cause=cause, example=_EXAMPLE)) from None
        yield line, value


def _message(value: object, zone: tzinfo) -> Imported:
    pairs = value.items() if isinstance(value, dict) else ()
    fields = {name.strip().lower(): each for name, each in pairs}
    if missing := [name for name in _FIELDS if name not in fields]:
        words = _("it lacks {fields}. A line looks like this: {example}")
        raise UserError(words.format(fields=", ".join(map(json.dumps, missing)), example=_EXAMPLE))
    if not (message_id := _string(fields, "id", _LONGEST_NAME)):
        raise UserError(_('"id" is empty. Give each message its own.'))
    return Imported(
        id=f"{_NUMERIC}{message_id}" if isinstance(fields["id"], int) else message_id,
        at=_instant(str(fields["at"]).strip(), zone),
        speaker=_string(fields, "speaker", _LONGEST_NAME),
        text=_string(fields, "text", LONGEST_TEXT),
    )


def _string(fields: dict[str, object], name: str, longest: int) -> str:
    value = "" if fields[name] is None else fields[name]
    if isinstance(value, bool | list | dict) or len(text := str(value)) > longest:
        words = _('"{field}" has to be a text of at most {limit} characters.')
        raise UserError(words.format(field=name, limit=number(longest)))
    return storable(text).strip()


def _instant(text: str, zone: tzinfo) -> datetime:
    if seconds := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(seconds[1]), UTC)
    with suppress(ValueError):
        at = datetime.fromisoformat(re.sub(r" ?(UTC|GMT|z)$", "Z", _with_iso_day(text)))
        if 1900 <= at.year < 3000:
            return at.replace(tzinfo=at.tzinfo or zone).astimezone(UTC)
    words = _('"at" is {value}. Write it as 2026-05-08T13:56:00, with or without a zone.')
    raise UserError(words.format(value=json.dumps(text[:40])))


def _with_iso_day(text: str) -> str:
    if found := _OTHER_DAY.match(text):
        for form in _DAY_FORMATS:
            with suppress(ValueError):
                day = datetime.strptime(found[1], form).replace(tzinfo=UTC).date()
                return f"{day}{text[found.end() :]}"
    return text
