"""Quoted text in plain mail and in threads."""

from collections.abc import Sequence
from itertools import accumulate, groupby

_FEWEST_WORDS = 5  # A shorter mail may well be said again.
_MOST_LEVELS = 50
_REPEATED = "[Quoted here: text that stands above.]"


def unflowed(text: str, *, delete_space: bool) -> str:
    """Return `format=flowed` text (RFC 3676) with each paragraph on one line."""
    lines: list[list[str]] = []
    open_depth = None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        words = line[depth:].removeprefix(" ")
        if depth != open_depth or words == "-- ":
            lines.append([">" * depth + " " * bool(depth and words)])
        open_depth = depth if words.endswith(" ") and words != "-- " else None
        lines[-1].append(words[:-1] if delete_space and open_depth is not None else words)
    return "\n".join(map("".join, lines))


def without_repeats(text: str, earlier: Sequence[str]) -> str:
    """Return a mail's text with a note in place of what it repeats of the `earlier` mails.

    That is a whole mail, marked as a quote or not, or the quote at its end. Words are compared,
    since quoting breaks lines anew. Quotes between answers stay: they are what is answered.
    """
    shown = [" " + "".join(map(_words, each.split("\n"))) for each in earlier]
    lines = text.rstrip().split("\n")
    end = _start_of_known_quote(lines, shown)
    lines[end:] = [_REPEATED] * (end < len(lines))
    for mail in sorted(shown, key=len, reverse=True):
        if mail.count(" ") > _FEWEST_WORDS and (found := _find(mail, lines)):
            lines[found] = [_REPEATED]
    return "\n".join(lines)


def _words(line: str) -> str:
    """Return a line's words without its quote marks, each followed by a space."""
    return "".join(f"{word} " for word in line.lstrip("> ").split())


def _start_of_known_quote(lines: Sequence[str], shown: Sequence[str]) -> int:
    """Return the line from which on all is quoted and, level by level, stands in a shown mail."""
    end = len(lines)
    levels = groupby(reversed(lines), key=_depth)
    for _level, (depth, group) in zip(range(_MOST_LEVELS), levels, strict=False):
        quoted = list(group)[::-1]
        words = " " + "".join(map(_words, quoted))
        if words.strip() and not (depth and any(words in mail for mail in shown)):
            break
        end -= len(quoted)
    return end


def _depth(line: str) -> int:
    return line[: len(line) - len(line.lstrip("> "))].count(">")


def _find(mail: str, lines: Sequence[str]) -> slice | None:
    """Return the last run of whole lines that has the words of `mail`."""
    words = list(map(_words, lines))
    starts = {offset: n for n, offset in enumerate(accumulate(map(len, words), initial=0))}
    start = f" {''.join(words)}".rfind(mail)
    if start in starts and (end := start + len(mail) - 1) in starts:
        return slice(starts[start], starts[end])
    return None
