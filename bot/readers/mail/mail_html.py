"""HTML mail as Markdown, with each mail program's way to quote read as a quote."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Document, Element, Text

from bot.readers import html
from bot.readers.html import Rendered

# Many programs write only a header, and all that follows it is the earlier mail.
_OUTLOOK_HEADERS = (
    'div[id$="divRplyFwdMsg"],'
    'div[style*="solid #E1E1E1 1.0pt" i], div[style*="solid #B5C4DF 1.0pt" i]'
)
_QUOTING_WRAPPERS = (
    'div[id$="mail-editor-reference-message-container"], [id$="OLK_SRC_BODY_SECTION"],'
    "div[class*=yahoo_quoted], div.moz-forward-container"
)
_INDENTS = (
    'blockquote:is([style*="border:none"], [style*="border: none"])'
    ':not([style*="border-left"], [type="cite"], .gmail_quote)'
)
_FIRST_FIELD = re.compile(r"-{3,}[^-]+-{3,}$|(From|Von|Sent|Gesendet) ?:")
_SUBJECT_FIELD = re.compile(r"\s*(Subject|Betreff) ?:")
# Mail programs load no style sheets, and few keep the hidden check boxes that fold text away.
_DROPPED = 'link, input:is([style*="display:none"], [style*="display: none"])'
_MOST_HEADERS = 20  # Later ones lie within the quote of these.


def render(source: str) -> Rendered:
    document = html.parse(source).remove(_DROPPED)
    _mark_quotes(document)
    return html.render(document)


def _mark_quotes(document: Document) -> None:
    for indent in document.select(_INDENTS):  # Gmail's and Apple's "indent more".
        indent.tag = "div"
    for wrapper in document.select(_QUOTING_WRAPPERS):
        wrapper.tag = "blockquote"
    for wrapper in document.select("div.gmail_quote"):  # Also around answers between quotes.
        if next(wrapper.stripped_strings, "").startswith("-----"):  # A forward's first line.
            wrapper.tag = "blockquote"
    headers = [*document.select(_OUTLOOK_HEADERS)[:_MOST_HEADERS], *_written_headers(document)]
    for header in headers:
        while _is_alone(header) and isinstance(outer := header.parent, Element):
            if outer.tag != "div":
                break
            header = outer
        if not _opens_quote(header):
            header.wrap_siblings(Element("blockquote"))


def _written_headers(document: Document) -> Iterator[Element]:
    """Yield each block that reads "From: … Subject: …", whichever program wrote it."""
    texts = (node for node in document.descendants if isinstance(node, Text))
    for subject in islice(
        (text for text in texts if _SUBJECT_FIELD.match(text.data)), _MOST_HEADERS
    ):
        for block in subject.ancestors:
            if not isinstance(block, Element) or block.tag in ("blockquote", "td", "th"):
                break
            if block.tag in ("div", "p") and _FIRST_FIELD.match(next(block.stripped_strings)):
                yield block
                break


def _is_alone(element: Element) -> bool:
    """True if no text follows it in its parent, nor comes before."""
    others = (*element.previous_siblings, *element.next_siblings)
    return not any(isinstance(each, Element | Text) and each.text.strip() for each in others)


def _opens_quote(header: Element) -> bool:
    is_quoted = isinstance(header.parent, Element) and header.parent.tag == "blockquote"
    return is_quoted and not any(each.text.strip() for each in header.previous_siblings)
