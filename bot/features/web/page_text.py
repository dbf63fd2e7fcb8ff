"""A page as Markdown: its title and main text first, then what stands around it."""

from contextlib import suppress
from urllib.parse import quote, urldefrag, urljoin, urlsplit

from turbohtml import Document, Element, Text

from bot.readers import html

_MOST_TAGS = 300_000
_LONGEST = 1_000_000
_OTHER_LINKS = 40
_HEADLINE = 600  # Characters above an article that stay there: headline, summary and author.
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
    document = html.parse(start).remove("script, noscript style")
    if not (body := document.select_one("body")):
        return ""
    _resolve_links(document, url)
    title = next((" ".join(each.text.split()) for each in document.select("title:not(svg *)")), "")
    around = Element("div", children=_surroundings(body))
    _move_preamble_down(body, title)
    main = html.render(document).labelled()
    body.clear()
    body.append(around)
    links = _take_menu_links(around, main)
    rest = html.render(document).visible
    if not (main or rest or links):
        return ""
    if len(links) > _OTHER_LINKS:
        links[_OTHER_LINKS:] = [f"[{len(links) - _OTHER_LINKS} more links are left out.]"]
    parts = [title[:300], main]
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


def _move_preamble_down(body: Element, title: str) -> None:
    """Put the unnamed menus and teasers above an article at the end of the main text.

    It starts at the headline that the page's title repeats, or else at its densest text.
    """
    headings = ((" ".join(each.text.split()), each) for each in body.select("h1"))
    headlines = [each for text, each in headings if text in title and len(text) > len(title) / 2]
    inner, room = headlines[0] if headlines else body.main_content(), _HEADLINE
    above: list[Element | Text] = []
    while inner is not None and inner != body and isinstance(outer := inner.parent, Element):
        earlier = [] if inner.tag in ("li", "tr", "tbody") else list(inner.previous_siblings)
        for each in earlier:
            if isinstance(each, Element | Text):
                room -= _size(each)
                above += [each] * (room < 0)
        inner = outer
    if above:
        body.append(Element("p", children=[Text("[At the top of the page:]")]))
        body.append(Element("div", children=above[::-1]))


def _size(node: Element | Text) -> int:
    """Return about how many characters it takes as Markdown."""
    if isinstance(node, Text):
        return len(node.data.strip())
    if node.tag == "style":
        return 0
    addresses = (anchor.attr("href") or "" for anchor in node.iter_elements("a"))
    return sum(map(len, [*node.text.split(), *addresses]))


def _take_menu_links(around: Element, main: str) -> list[str]:
    """Remove the menus' links and return them: they are the way to "Prices" or "Contact"."""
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
