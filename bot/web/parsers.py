"""The child process that parses what servers sent. It makes no request of its own."""

import calendar
import html
import re
from contextlib import suppress
from io import BytesIO
from typing import Any
from urllib.parse import parse_qs, quote, urldefrag, urljoin, urlsplit

import lxml.html

from bot.media import child
from bot.media.contents import MAX_CHARACTERS
from config.errors import Problem
from config.i18n import _
from config.text import storable

_OTHER_LINKS = 40


def _page(url: str, charset: str, content: bytes) -> object:
    import trafilatura

    tree = trafilatura.load_html(_whole_document(content, charset))
    if tree is None:
        raise _no_text()
    base = _absolute(url, next(iter(tree.xpath("//base/@href")), "")) or url
    labels: dict[str, str] = {}
    for anchor in tree.iter("a"):
        href = anchor.attrib.pop("href", "")
        if href and not href.startswith("#") and (link := _absolute(base, href)):
            anchor.set("href", link)
            labels[link] = labels.get(link) or _one_line(anchor.text_content())[:80]
    title = _one_line(tree.findtext(".//title") or "")[:300]
    text = trafilatura.extract(
        tree, output_format="markdown", include_links=True, favor_recall=True
    )
    if not text:
        raise _no_text()
    text = text[:MAX_CHARACTERS] + "\n[The rest is cut off.]" * (len(text) > MAX_CHARACTERS)
    # Menus are no part of the main text, but they are the way to "Prices" or "Contact".
    labelled = [(link, label) for link, label in labels.items() if label][:2000]
    others = [
        f"[{label}]({link})"
        for link, label in labelled
        if f"({link})" not in text and f"(<{link}>)" not in text
    ]
    listing = "\n".join(["Other links:", *others[:_OTHER_LINKS]]) if others else ""
    return storable("\n\n".join(filter(None, [title, text, listing])))


def _whole_document(content: bytes, charset: str) -> str:
    """Browsers need no <html> tag; trafilatura does."""
    from trafilatura.utils import decode_file

    declared = re.search(rb"<meta[^>]+charset=[\"']?([\w-]+)", content[:2048], re.IGNORECASE)
    text = None
    with suppress(LookupError, ValueError):
        text = content.decode(charset or (declared[1].decode() if declared else "utf-8"))
    text = (text or decode_file(content)).removeprefix("\ufeff")
    return text if "<html" in text[:4096].lower() else f"<html><body>{text}</body></html>"


def _no_text() -> Problem:
    return Problem(_("This page has no text. It probably needs JavaScript or a login."))


def _absolute(base: str, href: str) -> str:
    with suppress(ValueError):
        link = quote(urldefrag(urljoin(base, href.strip())).url, safe="%/:?=&@+$,;!*'()~[]")
        if urlsplit(link).scheme in ("http", "https"):
            return link
    return ""


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _feed(url: str, charset: str, content: bytes) -> object:
    import feedparser

    # Bare bytes would be tried as a file name.
    kind = f"application/xml; charset={charset}" if charset else "application/xml"
    parsed = feedparser.parse(BytesIO(content), response_headers={"content-type": kind})
    if not parsed.get("version") or (parsed.bozo and not parsed.entries):
        raise Problem(_("That is no readable RSS or Atom feed. Check the address in IVY_FEEDS."))
    items = []
    for entry in parsed.entries:
        when = entry.get("published_parsed") or entry.get("updated_parsed")
        link = entry.get("link") and _absolute(url, entry.link)
        title = _title(entry) or _without_tags(entry.get("summary", ""))
        items.append({"title": title, "url": link or "", "at": when and calendar.timegm(when)})
    return {"title": _title(parsed.feed), "items": items}


def _title(element: Any) -> str:
    title = element.get("title", "")
    is_html = "html" in element.get("title_detail", {}).get("type", "")
    return _without_tags(title) if is_html else storable(_one_line(title))


def _without_tags(markup: str) -> str:
    return storable(_one_line(html.unescape(re.sub("<[^<>]*>", "", markup))))


def _duckduckgo(url: str, charset: str, content: bytes) -> object:
    """None for a page that neither lists results nor says that there are none."""
    tree = lxml.html.fromstring(content, parser=lxml.html.HTMLParser(encoding="utf-8"))
    results = []
    for result in tree.find_class("web-result"):
        for anchor in result.find_class("result__a"):
            link = _absolute(url, anchor.get("href", ""))
            if urlsplit(link).path == "/l/":  # Its click counter.
                link = parse_qs(urlsplit(link).query).get("uddg", [link])[0]
            snippet = " ".join(each.text_content() for each in result.find_class("result__snippet"))
            if "result--ad" not in result.classes:
                results.append({"title": anchor.text_content(), "url": link, "snippet": snippet})
    return results if results or tree.find_class("no-results") else None


def _parse(kind: str, url: str, charset: str, content: bytes) -> object:
    try:
        return {"page": _page, "feed": _feed, "duckduckgo": _duckduckgo}[kind](
            url, charset, content
        )
    except (Problem, MemoryError, ImportError):
        raise
    except Exception as error:  # Parsers meet broken markup with any exception at all.
        raise Problem(_("The server's answer is empty or damaged. Try again later.")) from error


if __name__ == "__main__":
    child.serve(_parse)
