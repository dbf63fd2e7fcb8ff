"""The child process that parses what servers sent. It makes no request of its own."""

import calendar
from io import BytesIO
from typing import Any
from urllib.parse import parse_qs, urlsplit

from bot.features.web import page_text
from bot.features.web.page_text import absolute
from bot.readers import child, html
from config.errors import UserError
from config.i18n import _
from config.text import decoded, storable


def _page(url: str, charset: str, content: bytes) -> object:
    if not (text := page_text.of(url, decoded(content, charset, is_html=True))):
        raise UserError(_("This page has no text. It probably needs JavaScript or a login."))
    return storable(text)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _feed(url: str, charset: str, content: bytes) -> object:
    import feedparser

    # Bare bytes would be tried as a file name.
    kind = f"application/xml; charset={charset}" if charset else "application/xml"
    parsed = feedparser.parse(BytesIO(content), response_headers={"content-type": kind})
    if not parsed.get("version") or (parsed.bozo and not parsed.entries):
        raise UserError(_("That is no readable RSS or Atom feed. Check the address in IVY_FEEDS."))
    items = []
    for entry in parsed.entries:
        when = entry.get("published_parsed") or entry.get("updated_parsed")
        link = entry.get("link") and absolute(url, entry.link)
        title = _title(entry) or _without_tags(entry.get("summary", ""))
        items.append({"title": title, "url": link or "", "at": when and calendar.timegm(when)})
    return {"title": _title(parsed.feed), "items": items}


def _title(element: Any) -> str:
    title = element.get("title", "")
    is_html = "html" in element.get("title_detail", {}).get("type", "")
    return _without_tags(title) if is_html else storable(_one_line(title))


def _without_tags(markup: str) -> str:
    document = html.parse(markup).remove("img").strip_tags("a")
    return storable(_one_line(html.render(document).visible))


def _duckduckgo(url: str, charset: str, content: bytes) -> object:
    """Return the results, or None if the page neither lists any nor says that there are none."""
    document = html.parse(decoded(content, charset, is_html=True))
    results = []
    for result in document.select(".web-result:not(.result--ad)"):
        for anchor in result.select(".result__a"):
            link = absolute(url, anchor.attr("href") or "")
            if urlsplit(link).path == "/l/":  # Its click counter.
                link = parse_qs(urlsplit(link).query).get("uddg", [link])[0]
            snippet = " ".join(each.text for each in result.select(".result__snippet"))
            results.append({"title": anchor.text, "url": link, "snippet": snippet})
    return results if results or document.select_one(".no-results") else None


def _parse(kind: str, url: str, charset: str, content: bytes) -> object:
    parsers = {"page": _page, "feed": _feed, "duckduckgo": _duckduckgo}
    try:
        return parsers[kind](url, charset, content)
    except (UserError, MemoryError, ImportError):
        raise
    except Exception as error:  # Parsers meet broken markup with any exception at all.
        raise UserError(_("The server's answer is empty or damaged. Try again later.")) from error


if __name__ == "__main__":
    child.serve(_parse)
