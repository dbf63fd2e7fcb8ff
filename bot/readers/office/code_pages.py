"""Windows' numbers for character sets, which RTF and Outlook use."""

_NAMED = {10000: "mac-roman", 20866: "koi8-r", 21866: "koi8-u", 28591: "cp1252", 65001: "utf-8"}
_NAMED |= {50220: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030"}


def charset(code_page: int) -> str | None:
    if code_page == 1252:  # The default, which scripts leave in place when they write UTF-8.
        return None
    if 28591 < code_page < 28606:
        return f"iso-8859-{code_page - 28590}"
    return _NAMED.get(code_page, f"cp{code_page}" if 0 < code_page < 2000 else None)
