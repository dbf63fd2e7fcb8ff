"""A page as Markdown: its title and main text first, then what stands around it."""

from contextlib import suppress
from urllib.parse import quote, urldefrag, urljoin, urlsplit

from turbohtml import Document, Element

from bot.media import html

_MOST_TAGS = 300_000
_LONGEST = 1_000_000
_OTHER_LINKS = 40
_MAIN = "main, [role=main]"
_MENUS = "nav, [role=navigation], .nav, .navbar, .navigation, #nav, #navbar, #navigation"
_SURROUNDINGS = (
    f"{_MENUS}, aside, [role=complementary], [role=banner], [role=contentinfo], [role=dialog],"
    " :is(header, footer):not(:is(article, section, main) *), .sidebar, #sidebar, .footer, #footer,"
    " #header, .related, .advert, .advertisement, #comments, [id*=cookie-], [class*=cookie-banner]"
)


def of(url: str, source: str) -> str:
    """Return "" for a page without text. Taking a part for surroundings only moves it down."""
    start = html.first_tags(source, _MOST_TAGS)
    document = html.parse(start)
    if not (body := document.select_one("body")):
        return ""
    _resolve_links(document, url)
    title = next((each.text for each in document.select("title:not(svg *)")), "")
    around = Element("div", children=_surroundings(body))
    main = html.render(document).labelled()
    body.clear()
    body.append(around)
    links = _take_menu_links(around, main)
    rest = html.render(document).visible
    if not (main or rest or links):
        return ""
    if len(links) > _OTHER_LINKS:
        links[_OTHER_LINKS:] = [f"[{len(links) - _OTHER_LINKS} more links are left out.]"]
    parts = [" ".join(title.split())[:300], main]
    parts += [f"Around the main text:\n{rest}"] if rest else []
    parts += ["\n".join(["Other links:", *links])] if links else []
    text = "\n\n".join(filter(None, parts))
    is_cut = len(text) > _LONGEST or len(start) < len(source)
    return text[:_LONGEST] + "\n[The rest is cut off.]" * is_cut


def absolute(base: str, href: str) -> str:
    """Return the web address that `href` leads to, or ""."""
    with suppress(ValueError):
        link = quote(urldefrag(urljoin(base, href.strip())).url, safe="%/:?=&@+$,;!*'()~[]")
        if urlsplit(link).scheme in ("http", "https"):
            return link
    return ""


def _resolve_links(document: Document, url: str) -> None:
    declared = next((each.attr("href") for each in document.select("base[href]")), "")
    base = absolute(url, declared or "") or url
    for anchor in document.select("a[href]:not([href^='#'], [href^='mailto:'], [href^='tel:'])"):
        anchor.attrs["href"] = absolute(base, anchor.attr("href") or "")


def _surroundings(body: Element) -> list[Element]:
    """Take out what is not the main text: all beside the page's `main`, and parts named so."""
    found = []
    mains = body.select(_MAIN)
    if len(mains) == 1 and mains[0].text.strip():
        inner = mains[0]
        while inner != body and isinstance(outer := inner.parent, Element):
            found.append(Element("div", children=[each for each in outer if each != inner]))
            inner = outer
    named = [each for each in body.select(_SURROUNDINGS) if not each.select_one(f"{_MAIN}, h1")]
    among = set(named)
    outermost = [each for each in named if among.isdisjoint(each.ancestors)]
    return [*(each.extract() for each in outermost), *found]


def _take_menu_links(around: Element, main: str) -> list[str]:
    """Menus are no text to read, but they are the way to "Prices" or "Contact"."""
    labels: dict[str, str] = {}
    for anchor in around.select(f":is({_MENUS}) a[href^=http]"):
        link = anchor.attr("href") or ""
        labels[link] = labels.get(link) or " ".join(anchor.text.split())[:80]
        anchor.extract()
    for menu in around.select(_MENUS):
        if not any(map(str.isalnum, menu.text)):  # Only what stood between its links.
            menu.extract()
    linked = {part.partition(")")[0] for part in main.split("](")}
    return [f"[{label}]({link})" for link, label in labels.items() if label and link not in linked]
