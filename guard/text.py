"""Escaping other people's text for Markdown, and finding web addresses in it."""

import re

_MARKUP = re.compile(
    r"""
      [`\[\]|]
    | \\(?=[!-/:-@\[-`{-~]|$)             # A backslash acts only on punctuation.
    | (?<![ ])\* | \*(?![ ])              # "2 * 3" is no emphasis,
    | (?<![^\W_])_ | _(?![^\W_])          # and neither is "a_b".
    | ^~ | ~(?=~|$) | (?<=~)~
    | <(?=[^ <>]*:)                       # <https://…> is a link.
    | &(?=\#?\w+;)
    | (?<=[ ])\#(?=\#*$)                  # Closes a heading.
    | ^(?: > | \#(?=\#*(?:[ ]|$)) | [-+](?=[ ]|$) | [-=:](?=[-=: ]*$) )  # Starts a block.
    """,
    re.VERBOSE,
)
_URL = re.compile(r"https?://[^\s<>\"`‹]+", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^([0-9]{1,9})(?=[.)](?: |$))")


def literal(text: str) -> str:
    """Escape `text` and put it on one line, for use anywhere in Markdown but inside backticks."""
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return _LIST_NUMBER.sub(r"\1\\", escaped)


def verbatim(text: str) -> str:
    """Return a fenced block that shows `text` exactly. Give it lines of its own, unindented."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}text\n{text}\n{fence}"


def urls_in(text: str) -> list[str]:
    return _URL.findall(text)


def without_closing_punctuation(candidate: str) -> str:
    """Return an address found in a sentence, without the marks that belong to the sentence."""
    url = candidate.rstrip(".,:;!?'’‘”“»«…。，*)]")
    unclosed = url.count("(") > url.count(")")
    return url + ")" if unclosed and candidate.startswith(")", len(url)) else url
