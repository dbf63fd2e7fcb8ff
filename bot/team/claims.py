"""What a specialist's answer claims, in English and German. The reviewer catches the rest."""

import re

_DONE = (
    "booked|reserved|ordered|bought|purchased|paid|sent|e-?mailed|submitted|published|posted"
    "|deployed|pushed|installed|cancell?ed|scheduled|contacted|signed up"
)
_GETAN = (
    "gebucht|reserviert|bestellt|gekauft|bezahlt|gesendet|verschickt|abgeschickt|eingereicht"
    "|veröffentlicht|installiert|storniert|angemeldet|kontaktiert"
)
_OUTWARD = re.compile(
    rf"""\bI(?:['’]ve|\ have)?\ (?:(?:now|just|already|also|successfully)\ )?
      (?:\w+\ .{{0,60}}?\ and\ )?(?:{_DONE})\b
    | ^(?:done[,.:!]?\ )?(?:all\ |successfully\ )?(?:booked|reserved|ordered|sent|deployed|gebucht)
      \b(?!\ (?:by|out|list|from))
    | \b(?:your|the)\ (?:\w+\ ){{1,2}}(?:is\ now|has\ been|is\ (?=booked|reserved|deployed))\ ?
      (?:successfully\ )?(?:booked|reserved|ordered|sent|deployed)\b(?!\ (?:by|out))
    | \b(?:ich\ habe|habe\ ich)\ [^.!?]{{0,100}}?(?:{_GETAN})\b
    | \bist\ (?:jetzt\ |nun\ )?(?:gebucht|reserviert|bestellt|verschickt)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_HEDGED = re.compile(
    r"\b(?:not|no|nothing|never|cannot|if|once|when|after|until|nicht|nichts|kein\w*|wenn|sobald)\b"
    r"|n['’]t\b|\?",
    re.IGNORECASE,
)
_NOT_OWN_WORDS = re.compile(r"```.*?```|^>[^\n]*|[\"“„][^\"“”\n]{0,400}[\"”“]", re.S | re.M)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_HANDS_OVER = re.compile(
    r"\b(?:wrote|written|saved|created|attached|made|see|is in|are in|find it|files?:"
    r"|geschrieben|gespeichert|erstellt|angehängt|anbei|siehe|steht in|dateien?:)",
    re.IGNORECASE,
)
_FILE = re.compile(
    r"(?<![\w/.:-])((?:[\w-]{1,80}/){0,8}[\w-]{1,80}\.(?:md|txt|csv|json|py|sh|png|jpe?g|svg|pdf|html|xlsx|docx))\b"
)
_TESTS_PASS = re.compile(
    r"\btests? (?:all |now |have |are |sind |laufen )?(?:pass|green|succeed|grün|bestanden|durch)",
    re.I,
)
_UNREAD = re.compile(r"not read|unread|could not|couldn['’]t|nicht (?:ge)?les|ungelesen", re.I)


def of_outward_action(answer: str) -> list[str]:
    """No specialist has a tool for any of these. Quotations and code are not its own words."""
    return [each for each in _statements(answer) if _OUTWARD.search(each.lstrip("-*#✅✓ "))]


def of_files(answer: str) -> list[str]:
    handing = (each for each in _statements(answer) if _HANDS_OVER.search(each))
    return list(dict.fromkeys(name for each in handing for name in _FILE.findall(each)))


def of_passed_tests(answer: str) -> bool:
    return any(map(_TESTS_PASS.search, _statements(answer)))


def admits_unread(line: str) -> bool:
    return _UNREAD.search(line) is not None


def _statements(answer: str) -> list[str]:
    sentences = _SENTENCE_END.split(_NOT_OWN_WORDS.sub(" ", answer))
    return [each.strip() for each in sentences if not _HEDGED.search(each)]
