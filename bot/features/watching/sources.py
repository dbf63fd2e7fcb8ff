"""Reading a feed, page or topic as items that can be told from those seen before."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bot.features.watching import watches
from bot.features.watching.watches import Source
from bot.features.web import fetch, pages, search
from bot.readers.markdown import prose
from bot.system import addresses, http
from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from guard.payloads import fingerprint

MOST_ITEMS = 2000

_LONGEST = 400
_FEED = re.compile(rb"\A(?:(?!<html).){0,4000}?<(?:rss|feed|rdf:RDF)[\s>]", re.I | re.S)
_TRACKING = re.compile(r"[?&](?:utm_\w+|fbclid|gclid)=[^&]*")
_AFTER_MAIN_TEXT = re.compile(r"^(?:Around the main text|Other links):$", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?])\s+(?=[A-ZÄÖÜ])")
_ADVERT = re.compile(
    r"\W*(?:ads?|advert(?:isement)?|sponsored|anzeige|werbung)(?:[:*]| [|–-]| by |$)"
)
_CLOCK_OR_COUNTER = re.compile(
    r"\d:\d\d:\d\d|\b(?:updated|modified|generated|rendered|as of|today|now|time|ago|copyright"
    r"|views?|viewed|visit(?:or)?s?|hits|online|comments?|likes?|shares|followers|readers|people"
    r"|users|downloads|count(?:er)?|stand|aktualisiert|heute|jetzt|uhrzeit|vor \d+|aufrufe"
    r"|besucher|kommentare?|zähler)\b"
)
_DATE_WORD = (
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|diens|donners|frei|sams|sonn)tag"
    r"|mittwoch|mon|tue|wed|thu|fri|sat|sun|jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|märz|apr(?:il)?"
    r"|ma[iy]|jun[ei]?|jul[iy]?|aug(?:ust)?|sep(?:tember)?|o[ck]t(?:ober)?|nov(?:ember)?"
    r"|de[cz](?:ember)?|[ap]m|uhr|(?:second|minute|hour|day|week)s?|(?:sekunde|minute|stunde)n?)\b"
)
_MOVING = re.compile(rf"\d+(?:st|nd|rd|th|k)?|{_DATE_WORD}")
_PRICE = re.compile(r"[$€£] ?\d[\d.,]{0,15}|\d[\d.,]{0,15} ?(?:[$€£%]|eur|usd|chf|gbp)")


@dataclass(frozen=True)
class WatchedItem:
    text: str
    mark: str
    """A hash that is the same at every reading."""
    url: str = ""


async def read(
    kind: Source, target: str, settings: Settings
) -> tuple[Source, Sequence[WatchedItem]]:
    """Return what the source turns out to be, and what it shows now."""
    if kind is Source.TOPIC:
        return kind, await _results(target, settings)
    url = addresses.parse(target)
    if kind is not Source.PAGE:
        answer = await fetch.get(url, settings.allowed_hosts)
        if kind is Source.FEED or _FEED.match(answer.content):
            return Source.FEED, await _entries(answer)
    return Source.PAGE, passages(await pages.read(url, settings.allowed_hosts))


async def _results(query: str, settings: Settings) -> list[WatchedItem]:
    watches.require_search(settings.search_provider)
    return [
        WatchedItem(
            ": ".join(filter(None, (each.title, each.snippet)))[:_LONGEST],
            _mark(_TRACKING.sub("", each.url)),
            each.url,
        )
        for each in await search.search(query, settings)
    ]


async def _entries(answer: http.Response) -> list[WatchedItem]:
    try:
        entries = (await pages.parse("feed", answer))["items"][:MOST_ITEMS]
    except UserError:
        raise UserError(_("That is no readable RSS or Atom feed. Check the address.")) from None
    uses = Counter(entry["url"] for entry in entries)

    def mark(title: str, url: str) -> str:
        """Hash the address if it is unique, else the title, which may be corrected later."""
        return _mark(_TRACKING.sub("", url) if url and uses[url] == 1 else title)

    return [
        WatchedItem(entry["title"][:_LONGEST], mark(entry["title"], entry["url"]), entry["url"])
        for entry in entries
    ]


def passages(page: str) -> list[WatchedItem]:
    """Return the main text's sentences, without menus, labelled adverts and where links lead."""
    lines = prose(_AFTER_MAIN_TEXT.split(page)[0]).splitlines()
    wanted = (line for line in lines if not _ADVERT.match(line.casefold()))
    sentences = [each.strip() for line in wanted for each in _SENTENCE_END.split(line)]
    gists = ((each, _gist(each.casefold())) for each in sentences[:MOST_ITEMS])
    return [WatchedItem(each[:_LONGEST], _mark(gist)) for each, gist in gists if gist]


def _gist(sentence: str) -> list[str]:
    """Return the words to compare. Beside a clock or counter, or alone, only prices count."""
    words = re.findall(r"\w+", _MOVING.sub(" ", sentence))
    if _CLOCK_OR_COUNTER.search(sentence) or not words:
        return [word.removesuffix("s") for word in words] + _PRICE.findall(sentence)
    return re.findall(r"\w+", sentence)


def _mark(value: object) -> str:
    return fingerprint(value)[:16]
