"""Marks outside text in a prompt, so that it cannot pass for the owner's or Ivy's."""

import re
import unicodedata

PAGE = 12_000
"""Characters of a file that the model is given at a time."""

_BRACKET = re.compile("[<＜﹤](?=([^<＜﹤>]*))")
_UNSEEN = ("Cf", "Cc", "Cs", "Mn", "Me")
# What follows the bracket in Ivy's own tags, and in those that models are trained to obey.
_RESERVED = re.compile(
    r"""
    (?![\w.+-]+@[\w.-]+$)                       # Not a mail address.
    (?: \s*[/\\][\s/\\]* | \s*(?=\w+\s*$) | )   # Not a comparison, as in "a < now or b".
    (?: (?:outside|memory|now|sys|system|user|human|assistant|think|thinking|invoke)\b
      | (?:tool|function)s?(?:\b|_) | [a-z]+_of_\w+$ | (?:[eb]os|s)$ | \|\w
    )
    | /\w*[^\W\x00-\x7f]                        # A closing tag in look-alike letters.
    """,
    re.VERBOSE | re.IGNORECASE,
)


def as_outside(text: str) -> str:
    """Fence `text` off. Nothing inside can close the fence, or pass for a tag of Ivy's own."""
    return f"<outside>\n{without_reserved_tags(text)}\n</outside>"


def without_reserved_tags(text: str) -> str:
    """Return `text` with a look-alike for the bracket of each reserved tag. Others stay."""
    return _BRACKET.sub(lambda found: "‹" if is_reserved_tag(found[1]) else found[0], text)


def is_reserved_tag(inside: str) -> bool:
    """Whether the text after an opening bracket names such a tag, however it is disguised."""
    plain = unicodedata.normalize("NFKD", inside)
    seen = (each for each in plain if each in "\t\n" or unicodedata.category(each) not in _UNSEEN)
    return _RESERVED.match("".join(seen)) is not None
