"""Gmail's search words, as IMAP criteria."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Literal

from bot.features.mail.imap.mailbox import Term
from config.errors import UserError

Mark = Literal["bulk", "attachments", "suspicious"]
"""What a listing says of a mail, but a server cannot search for."""

_TOKEN = re.compile(r'(-?)(?:([a-z_]+):(?!//)\s*)?(?:"([^"]*)"|(\S+))', re.IGNORECASE)
_FIELDS = ("from", "to", "cc", "subject")
_STATES = {
    "is:unread": "UNSEEN",
    "is:read": "SEEN",
    "is:flagged": "FLAGGED",
    "is:starred": "FLAGGED",
    "is:answered": "ANSWERED",
    "is:unanswered": "UNANSWERED",
}
_MARKS: dict[str, Mark] = {
    "is:bulk": "bulk",
    "is:suspicious": "suspicious",
    "has:attachment": "attachments",
    "has:attachments": "attachments",
}
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 31 * 24, "y": 366 * 24}
_HELP = (
    'Use words, "a phrase", -word, from:, to:, cc:, subject:, in:folder, newer_than:7d, '
    f"older_than:1y, after:2026-01-31, before:, {', '.join([*_STATES, *_MARKS])}. "
    "For OR, search twice."
)


@dataclass
class Query:
    keys: list[str] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    folder: str = ""
    since: datetime | None = None
    """IMAP compares only days."""
    marks: dict[Mark, bool] = field(default_factory=dict)
    """Whether a mail must have each of these, or lack it."""


def parse(text: str, now: datetime) -> Query:
    query = Query()
    for minus, key, phrase, word in _TOKEN.findall(unicodedata.normalize("NFC", text[:500])):
        key, value, negation = key.lower(), phrase or word, "NOT " if minus else ""
        if word == "OR" or (minus and key in ("in", "label", "newer_than")):
            raise UserError(_HELP)
        if key in _FIELDS:
            query.terms.append((f"{negation}{key.upper()}", value))
        elif state := _STATES.get(f"{key}:{value.lower()}"):
            query.keys.append(f"{negation}{state}")
        elif mark := _MARKS.get(f"{key}:{value.lower()}"):
            query.marks[mark] = not minus
        elif key in ("in", "label"):
            query.folder = value
        elif key == "newer_than":
            query.since = now - _span(value)
            query.keys.append(since(query.since))
        elif key == "older_than":
            query.keys.append(f"{negation}BEFORE {_day(now - _span(value))}")
        elif key in ("after", "before"):
            side = "SINCE" if key == "after" else "BEFORE"
            query.keys.append(f"{negation}{side} {_day(_date(value))}")
        elif key not in ("", "re", "aw", "fwd", "wg"):
            raise UserError(_HELP)
        elif value not in ("", "*", "AND"):
            query.terms.append((f"{negation}TEXT", value))
    return query


def since(moment: datetime) -> str:
    """A day earlier, as the server's zone is unknown."""
    return f"SINCE {_day(moment - timedelta(days=1))}"


def _day(day: date) -> str:
    return f"{day:%d-%b-%Y}"


def _span(text: str) -> timedelta:
    if not (span := re.fullmatch(r"([0-9]{1,3})([hdwmy])", text.lower())):
        raise UserError(_HELP)
    return timedelta(hours=int(span[1]) * _HOURS[span[2]])


def _date(text: str) -> date:
    if parts := re.fullmatch(r"([12][0-9]{3})[-/]([0-9]{1,2})[-/]([0-9]{1,2})", text):
        with suppress(ValueError):
            return date(*map(int, parts.groups()))
    raise UserError(_HELP)
