"""Text from outside, made fit for where it goes."""

import codecs
import logging

# It warns of lost characters even for empty input. Those that are lost show in the text.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROLS = bytes([*range(1, 8), *range(14, 26)])
# Senders name the smaller character set and use the larger.
_SUPERSETS = {"iso-8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030"}
_SUPERSETS |= {"euc-kr": "cp949", "ks_c_5601-1987": "cp949"}


def decoded(content: bytes, charset: str | None = None, *, is_html: bool = False) -> str:
    """Return the text of bytes from outside. `charset` is what their sender declared, if anything.

    A byte-order mark wins, then `charset`, then HTML's `<meta>`, then UTF-8, then Windows-1252.
    """
    # The import takes a while, and `ivy --help` reads no file.
    from bs4.dammit import EncodingDetector, UnicodeDammit

    meta = is_html and EncodingDetector.find_declared_encoding(content[:8192], True, True)
    declared = (_SUPERSETS.get(name.lower(), name) for name in (charset, meta) if name)
    encodings = [*declared, "utf-8", "windows-1252"]
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""


def is_binary(content: bytes) -> bool:
    """True for a file that is no text. `decoded` makes something of any bytes."""
    if content.startswith(_WIDE_MARKS):
        return "\0" in decoded(content)
    controls = len(content) - len(content.translate(None, _CONTROLS))
    return b"\0" in content or controls > len(content) / 25


def storable(text: str) -> str:
    """Without NULs and halves of surrogate pairs, which JSON allows and databases refuse."""
    return text.replace("\0", "").encode(errors="replace").decode()


def header_text(text: str) -> str:
    """One visible line that a mail header carries unchanged: `=?` would start an encoded word."""
    return "".join(filter(str.isprintable, " ".join(text.split()))).replace("=?", "= ?")
