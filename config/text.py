"""Text from outside, made fit for where it goes."""


def decoded(content: bytes, charset: str | None = None) -> str:
    """Return the text of bytes from outside. `charset` is what their sender declared, if anything.

    A byte-order mark wins, then `charset`, then UTF-8, then Windows-1252.
    """
    from bs4 import UnicodeDammit  # Most commands read no file, and the import takes a while.

    encodings = [*filter(None, [charset]), "utf-8", "windows-1252"]
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""


def storable(text: str) -> str:
    """Without NULs and halves of surrogate pairs, which JSON allows and databases refuse."""
    return text.replace("\0", "").encode(errors="replace").decode()


def header_text(text: str) -> str:
    """One visible line that a mail header carries unchanged: `=?` would start an encoded word."""
    return "".join(filter(str.isprintable, " ".join(text.split()))).replace("=?", "= ?")
