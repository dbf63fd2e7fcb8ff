"""HTML mail as Markdown, with each mail program's way to quote read as a quote."""

from turbohtml import Document, Element, Text

from bot.media import html
from bot.media.html import Rendered

# These programs mark only a header, and all that follows it is the earlier mail.
_OUTLOOK_HEADERS = (
    'div[id$="divRplyFwdMsg"],'
    'div[style*="solid #E1E1E1 1.0pt" i], div[style*="solid #B5C4DF 1.0pt" i]'
)
_QUOTING_WRAPPERS = (
    'div[id$="mail-editor-reference-message-container"], [id$="OLK_SRC_BODY_SECTION"],'
    "div.yahoo_quoted, div.moz-forward-container"
)
_INDENTS = (
    'blockquote:is([style*="border:none"], [style*="border: none"])'
    ':not([style*="border-left"], [type="cite"], .gmail_quote)'
)
_MOST_HEADERS = 20  # Later ones lie within the quote of these.


def render(source: str) -> Rendered:
    document = html.parse(source).remove("link")  # Mail programs load no style sheets.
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
    for header in document.select(_OUTLOOK_HEADERS)[:_MOST_HEADERS]:
        while _is_alone(header) and isinstance(outer := header.parent, Element):
            if outer.tag != "div":
                break
            header = outer
        if not _opens_quote(header):
            header.wrap_siblings(Element("blockquote"))


def _is_alone(element: Element) -> bool:
    """True if no text follows it in its parent, nor comes before."""
    others = (*element.previous_siblings, *element.next_siblings)
    return not any(isinstance(each, Element | Text) and each.text.strip() for each in others)


def _opens_quote(header: Element) -> bool:
    is_quoted = isinstance(header.parent, Element) and header.parent.tag == "blockquote"
    return is_quoted and not any(each.text.strip() for each in header.previous_siblings)
