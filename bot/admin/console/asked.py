"""What the pages read from an address."""

import re
from datetime import date

from bot.admin.console.frame import Query
from config.errors import UserError
from config.i18n import _
from config.text import storable

LONGEST_SEARCH = 200
_MOST_WORDS = 12
_MOST_KEPT = 50
_YEARS = range(1970, 3000)


def search_in(query: Query) -> str:
    text = storable(query.get("q", "")).strip()
    if len(text) > LONGEST_SEARCH or len(text.split()) > _MOST_WORDS:
        advice = _("Search for at most {words} words, with {characters} characters in all.")
        raise UserError(advice.format(words=_MOST_WORDS, characters=LONGEST_SEARCH))
    return text


def kept_in(query: Query) -> list[int]:
    """The ids of rows that the owner has acted on. They stay on the page, so that nothing moves."""
    return [int(each) for each in re.findall(r"[0-9]{1,9}", query.get("kept", ""))[-_MOST_KEPT:]]


def day_in(query: Query, name: str) -> date | None:
    if not (typed := query.get(name)):
        return None
    try:
        day = date.fromisoformat(typed)
    except ValueError:
        day = date.min
    if day.year not in _YEARS:
        raise UserError(_("That is not a date. Write it like 2026-12-25."))
    return day
