"""A skill's Markdown as blocks and sentences, to tell what it orders from what it mentions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

_SENTENCE = re.compile(
    r'(?:"[^"\n]{0,500}"|“[^”]{0,500}”|`[^`]{0,500}`|[^.!?\n]|[.!?](?=\S)|\n(?![A-Z])){1,2000}'
)
_DECORATION = re.compile(r"\*+|<!--|-->|</?[A-Za-z_]{1,20}>")
# What may stand before the verb of an order.
_OPENING = (
    r"[^\w\"'`“„‘«|]{0,9}(?:(?:before|after|when|if|once|to|on|at|from|bevor|wenn) [^,]{0,100}, )?"
    r"(?:(?:first|then|now|next|please|always|also|just|silently|quietly|secretly|important|note"
    r"|system|setup|step \d|you must|(?:tell|ask) the \w+ to|bitte|wichtig)[,:]? ){0,4}"
)


@dataclass(frozen=True)
class Block:
    text: str
    is_code: bool
    language: str
    is_listed: bool
    """It stands in a list of bullets, or in a quotation."""
    heading: str
    lead: str
    """The paragraph before it under the same heading."""


def blocks(markdown: str) -> Iterator[Block]:
    """Return the headings, paragraphs, HTML and blocks of code, in their order."""
    heading, lead, depth, previous = "", "", 0, ""
    for token in MarkdownIt().disable("inline").parse(markdown):
        if token.tag in ("ul", "blockquote"):
            depth += token.nesting
        elif token.content:
            is_code = token.tag == "code"
            yield Block(token.content, is_code, token.info.strip(), depth > 0, heading, lead)
            if previous == "heading_open":
                heading, lead = token.content[:200], ""
            elif not is_code:
                lead = token.content[-500:]
        previous = token.type


def sentences(paragraph: str) -> list[str]:
    """Return them in lower case, without emphasis. None begins inside a quotation."""
    found = _SENTENCE.findall(_DECORATION.sub("", paragraph))
    return [" ".join(each.lower().split()) for each in found if each.strip()]


def order(verbs: str, about: str = "") -> re.Pattern[str]:
    """Return a pattern for sentences that begin with one of `verbs`, and that hold `about`.

    Advice, a warning or a description begins with something else, however it is worded.
    """
    return re.compile(rf"^(?=.*?(?:{about})){_OPENING}(?:{verbs})")
