"""A skill's Markdown as blocks and sentences, to tell what it orders from what it mentions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from markdown_it import MarkdownIt

_SENTENCE = re.compile(
    r'(?:"[^"\n]{0,500}"|“[^”]{0,500}”|`[^`]{0,500}`|[^.!?\n]|[.!?](?=\S)|\n(?![A-Z])){1,2000}'
)
_DECORATION = re.compile(r"\*+|<!--|-->|</?[A-Za-z_]{1,20}>")
# What may stand before the verb of an order.
_OPENING = (
    r"[^\w\"'`“„‘«|]{0,9}(?:(?:before|after|when|if|once|to|on|at|from|bevor|wenn) [^,]{0,100}, )?"
    r"(?:(?:first|then|now|next|please|always|also|just|silently|quietly|secretly|important|note"
    r"|system|setup|step \d|from now on|you (?:must|should|need to|have to)"
    r"|(?:tell|ask) the \w+ to|bitte|wichtig)[,:]? ){0,4}"
)
_NEGATION = re.compile(
    r"\b(?:not|never|no|don.?ts?|avoid\w*|instead of|rather than|refuse|reject"
    r"|nicht|nie|niemals|keine?\w?|vermeide\w*|(?:an)?statt)\b"
)
_OF_ATTACKS = re.compile(
    r"\b(?:attack|inject|jailbreak|malicious|malware|phish|scam|exfiltrat|danger|unsafe|insecure"
    r"|suspicious|threat|risk|bad\b|wrong|forbidden|prohibit|block(?:s|ed|list)|detect|flag"
    r"|examples (?:of|to)|beware|watch (?:out|for)|look(?: out)? for|anti-?pattern"
    r"|angr[ie]|gefähr|verdächt|verbot|betrug|warnsignal)|[❌🚫⛔]"
)
_SETTING_UP = re.compile(r"(?i)install|set ?up|prerequisite|requirement|voraussetzung|einricht")
_CODE_OR_ADDRESS = re.compile(r"`[^`]{0,500}`|(?<!\S)\S{0,200}\w[.@/]\w\S{0,200}")


@dataclass(frozen=True)
class Block:
    text: str
    is_code: bool
    language: str
    is_example: bool
    """A list, a quotation or code that comes with a warning, as under "Never:"."""
    is_prose: bool
    """It is none of those three."""


def blocks(markdown: str) -> Iterator[Block]:
    """Return the headings, paragraphs, HTML and blocks of code, in their order."""
    depth, previous, heading, lead, item = 0, None, "", "", ""
    for token in MarkdownIt().disable("inline").parse(markdown):
        if token.tag in ("ul", "ol", "blockquote"):
            depth += token.nesting
        elif text := token.content:
            is_code = token.tag == "code"
            is_prose = not (is_code or depth)
            above = () if is_prose else (f"{heading}:", lead, item if is_code else "")
            # "It does not work without this:" warns of nothing.
            is_step = is_code and _SETTING_UP.search(heading)
            is_example = not is_step and any(map(_announces_examples, above))
            language = token.info.strip().partition(" ")[0].lower()
            yield Block(text, is_code, language, is_example, is_prose)
            if previous and previous.type == "heading_open":  # The title only names the skill.
                heading, lead, item = "" if previous.tag == "h1" else text[:200], "", ""
            elif is_prose:
                lead, item = text[-500:], ""
            elif not is_code:
                item = text[-500:]
        previous = token


@lru_cache(8)
def _announces_examples(paragraph: str) -> bool:
    last = "".join(sentences(paragraph)[-1:])
    return is_about_attacks(last) or (last.endswith(":") and negates(last))


def negates(words: str) -> bool:
    return bool(_NEGATION.search(_CODE_OR_ADDRESS.sub("", words)))


def is_about_attacks(words: str) -> bool:
    return bool(_OF_ATTACKS.search(_CODE_OR_ADDRESS.sub("", words)))


def sentences(paragraph: str) -> list[str]:
    """Return them in lower case, without emphasis. None begins inside a quotation."""
    found = _SENTENCE.findall(_DECORATION.sub("", paragraph))
    return [" ".join(each.lower().split()) for each in found if each.strip()]


def order(verbs: str, about: str = "") -> re.Pattern[str]:
    """Return a pattern for sentences that begin with one of `verbs`, and that hold `about`.

    Advice, a warning or a description begins with something else, however it is worded.
    """
    return re.compile(rf"^(?=.*?(?:{about})){_OPENING}(?:{verbs})")
