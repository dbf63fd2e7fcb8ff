"""What the letters of the symbol fonts look like: Wingdings' "þ" is a ticked box."""

from string import ascii_lowercase, ascii_uppercase

_FONTS = {
    "symbol": str.maketrans(
        f"{ascii_lowercase}{ascii_uppercase}£¬®³´·¸¹»¥Ö",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ≤←→≥×•÷≠≈∞√",
    ),
    "wingdings": str.maketrans("¨opqrxýþüûJKL(*§lnßàèØvu", "☐☐☐☐☐☒☒☑✓✗☺😐☹☎✉▪●■←→→➢❖◆"),
    "wingdings 2": str.maketrans("£*QSTROP", "☐☐☒☒☒☑✗✓"),
}
_PRIVATE = {0xF000 + code: code for code in range(32, 256)}  # Where Office stores their letters.


def shown(text: str, font: str) -> str:
    """Return `text` as it looks in `font`."""
    letters = _FONTS.get(font.strip("' ").lower())
    return text.translate(_PRIVATE).translate(letters) if letters else text
