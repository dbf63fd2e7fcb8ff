"""Text from outside, made fit for where it goes."""

import codecs
import logging

# It warns of lost characters even for empty input. Those that are lost show in the text.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

# Much UTF-8 is sent as "ASCII", which browsers take for Windows-1252. They refuse ISO-2022-KR.
_NOT_AS_BROWSERS = ("whatwg-us-ascii", "whatwg-ascii", "whatwg-iso-2022-kr")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROLS = bytes([*range(1, 8), *range(14, 26)])


def decoded(content: bytes, charset: str | None = None, *, is_html: bool = False) -> str:
    """Return the text of bytes from outside. `charset` is what their sender declared, if anything.

    A byte-order mark wins, then `charset`, then HTML's `<meta>`, then UTF-8, then Windows-1252.
    A declared set is read as browsers read it, so a bad byte spoils only itself.
    """
    # The imports take a while, and `ivy --help` reads no file.
    import turbohtml.detect  # noqa: F401 (It registers the browsers' codecs, "whatwg-…".)
    from bs4.dammit import EncodingDetector, UnicodeDammit

    meta = is_html and EncodingDetector.find_declared_encoding(content[:8192], True, True)
    declared = [codec for name in (charset, meta) if name for codec in (f"whatwg-{name}", name)]
    tried = [*declared, "utf-8", "windows-1252"]
    dammit = UnicodeDammit(content, user_encodings=tried, exclude_encodings=_NOT_AS_BROWSERS)
    return dammit.unicode_markup or ""


def is_binary(content: bytes) -> bool:
    """True for a file that is no text. `decoded` makes something of any bytes."""
    if content.startswith(_WIDE_MARKS):
        return "\0" in decoded(content)
    controls = len(content) - len(content.translate(None, _CONTROLS))
    return b"\0" in content or controls > len(content) / 25


def searchable(content: bytes) -> str:
    """Return whatever words stand in any file, to look for a secret or a forgotten phrase.

    In a binary or damaged file, they are its stretches of UTF-8.
    """
    stretches = content.decode(errors="replace")
    text = stretches if is_binary(content) else decoded(content)
    return text if text == stretches else f"{text}\n{stretches}"


def storable(text: str) -> str:
    """Return `text` without NULs and lone surrogates, which JSON allows and databases refuse."""
    return text.replace("\0", "").encode(errors="replace").decode()


def with_pairs_joined(text: str) -> str:
    """Return `text` with each surrogate pair as one character. RTF and PDFium split an emoji."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def header_text(text: str) -> str:
    """Return one visible line that a mail header carries unchanged: `=?` starts an encoded word."""
    return "".join(filter(str.isprintable, " ".join(text.split()))).replace("=?", "= ?")
