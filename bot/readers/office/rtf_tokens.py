"""RTF as a stream of braces, control words and decoded text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from bot.readers.office import code_pages, symbols
from config.text import decoded

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?"
    rb"|(?P<text>(?:[^\\{}]+|\\'[0-9a-fA-F]{2}|\\[\\{}])+)|\\?(?P<sign>.)",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'([0-9a-fA-F]{2})|\\([\\{}])|[\r\n]")
_CHARACTERS = {"tab": "\t", "line": "\n", "emdash": "—", "endash": "–", "bullet": "•"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "_": "-"}
_CHARACTERS |= {"~": "\xa0", "emspace": " ", "enspace": " ", "qmspace": " "}
_CODE_PAGES = {77: 10000, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254}
_CODE_PAGES |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
_CODE_PAGES |= {0: 1252, 2: 1252}
_UTF_8 = 65001
_OLD_CODE_PAGES = {"mac": 10000, "pc": 437, "pca": 850}


class Word(NamedTuple):
    name: str
    """Or a sign such as a brace."""
    number: int = 1


@dataclass
class _Font:
    name: str = ""
    code_page: int | None = None


@dataclass
class _Group:
    font: int | None = None
    stand_ins: int = 1
    """The bytes after each Unicode character, which are for programs that know none."""
    lists_fonts: bool = False
    is_data: bool = False


def tokens(content: bytes) -> Iterator[Word | str]:
    """Yield words and text. Raises ValueError if the file ends before its last group does."""
    fonts: dict[int | None, _Font] = {}
    groups, last_brace = [_Group()], content.rfind(b"}")
    position, skipped, code_page, default_font = content.index(b"{"), 0, 1252, None
    while token := _TOKEN.match(content, position):
        position, group = token.end(), groups[-1]
        font = fonts.setdefault(default_font if group.font is None else group.font, _Font())
        if token["text"]:
            raw = b"" if group.is_data else _ESCAPE.sub(_unescaped, token["text"])
            raw, skipped = raw[skipped:], max(0, skipped - len(raw))
            named = code_pages.charset(font.code_page or code_page)
            text = raw.decode() if raw.isascii() else decoded(raw, named)
            if group.lists_fonts:
                font.name = font.name or text.strip(" ;")
            elif text:
                yield symbols.shown(text, font.name)
            continue
        word = Word((token["word"] or token["sign"]).decode("latin-1"), int(token["number"] or 1))
        skipped = 0
        match word.name:
            case "{":
                groups.append(replace(group))
            case "}" if len(groups) == 2 and position <= last_brace:
                continue  # One too many, which must not end the text.
            case "}":
                groups.pop()
            case "u":
                skipped = group.stand_ins
                letter = chr(word.number % 0x10000).replace("\u2028", "\n")  # TextEdit's break.
                yield symbols.shown(letter, font.name)
            case "uc":
                group.stand_ins = word.number
            case "bin":
                position += max(0, word.number)
            case "pict" | "objdata" | "themedata" | "datastore":
                group.is_data = True
            case "*" if group.lists_fonts:
                group.is_data = True
            case "fonttbl":
                group.lists_fonts = True
            case "f" | "plain":
                group.font = word.number if word.name == "f" else None
            case "deff":
                default_font = word.number
            case "fcharset" if code_page != _UTF_8:
                font.code_page = _CODE_PAGES.get(word.number)
            case "cpg":
                font.code_page = word.number
            case "ansicpg" | "mac" | "pc" | "pca":
                code_page = _OLD_CODE_PAGES.get(word.name, word.number)
            case "\n" | "\r":
                word = Word("par")
        yield _CHARACTERS.get(word.name, word)
        if len(groups) == 1:
            return
    raise ValueError("The last group is not closed")


def colour_table(content: bytes) -> dict[int, str]:
    """Return the colours by their numbers, as hexadecimal digits, without the automatic one."""
    table = re.search(rb"\\colortbl([^}]*)", content)
    entries = table[1].split(b";") if table else []
    return {
        number: "".join(f"{int(value):02x}" for value in values)
        for number, entry in enumerate(entries)
        if (values := re.findall(rb"\\(?:red|green|blue)(\d{1,3})", entry))
    }


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 16)]) if escape[1] else escape[2] or b""
