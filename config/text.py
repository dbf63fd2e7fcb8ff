"""Text from outside, made fit for where it goes."""


def storable(text: str) -> str:
    """Without NULs and halves of surrogate pairs, which JSON allows and databases refuse."""
    return text.replace("\0", "").encode(errors="replace").decode()


def header_text(text: str) -> str:
    """One visible line that a mail header carries unchanged: `=?` would start an encoded word."""
    return "".join(filter(str.isprintable, " ".join(text.split()))).replace("=?", "= ?")
