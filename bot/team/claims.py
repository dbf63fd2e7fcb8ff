"""What a specialist's answer claims, in English and German. The reviewer catches the rest."""

import re
from collections.abc import Iterator


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


_DONE = (
    "booked|reserved|ordered|bought|purchased|paid|sent|e-?mailed|submitted|published|posted"
    r"|deployed|pushed|installed|cancell?ed|scheduled|contacted|signed\ up"
)
_GETAN = (
    "gebucht|reserviert|bestellt|gekauft|bezahlt|gesendet|verschickt|abgeschickt|eingereicht"
    "|veröffentlicht|installiert|storniert|angemeldet|kontaktiert"
)
_ARRANGED = "booked|reserved|sent|deployed|gebucht|reserviert|verschickt|gesendet"
_OUTWARD = _pattern(
    rf"""\b(?:I|we)(?:['’]ve|\ have)?\ (?:(?:now|just|already|also|successfully)\ )?
      (?:\w+\ .{{0,60}}?\ and\ )?(?:{_DONE})\b(?![^,.]{{0,40}}\ by\b)
    | ^(?:done[,.:!]?\ )?(?:[\w-]+\ ){{0,2}}(?:{_ARRANGED})
      (?=\W*$|[,:!]|\ (?:for|at|the|a|to|für|um|an)\b)
    | \b(?:your|the)\ (?:[\w'’]+\ ){{1,4}}(?:is|was|has\ been)\ (?:now\ |successfully\ )?
      (?:booked|reserved|deployed)\b(?!\ (?:by|out|solid|up))
    | \b(?:booking|reservation|order)\ (?:is\ )?confirmed\b
    | \b(?:ich\ habe|habe\ ich|wir\ haben)\ [^.!?]{{0,100}}?(?:{_GETAN})\b
    | \bist\ (?:jetzt\ |nun\ )?(?:gebucht|reserviert|bestellt|verschickt)\b"""
)
_HEDGE = _pattern(
    r"\b(?:not|no|nothing|never|cannot|if|once|when|after|until|be|last\ (?:week|month|year)"
    r"|nicht|nichts|kein\w*|wenn|sobald)\b|n['’]t\b"
)
# Code, quotations, and a letter from its salutation on: those words are written for somebody else.
_NOT_OWN_WORDS = re.compile(
    r"```.*?```|^>[^\n]*|[\"“„][^\"“”\n]{0,400}[\"”“]"
    r"|^(?:Dear|Hi|Hello|Liebe[rs]?|Hallo|Sehr geehrter?) [^\n,]{1,40},.*",
    re.DOTALL | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_HANDS_OVER = _pattern(
    r"""\b(?:I(?:['’]ve|\ have)?\ (?:wrote|written|saved|created|made|put)|attached|find\ it
    |(?:it|report|chart|text|result|script)\ is\ in|ich\ habe|angehängt|anbei|steht\ in)\b
    |^(?:see|siehe|saved|wrote|created|files?:|dateien?:)(?!\ the\ \w+['’]s)"""
)
_FILE = re.compile(
    r"(?<![\w/.:-])((?:[\w-]{1,80}/){0,8}[\w-]{1,80}"
    r"\.(?:md|txt|csv|json|py|sh|png|jpe?g|svg|pdf|html|xlsx|docx))\b"
)
_TESTS_PASS = _pattern(
    r"""\btests?\ (?:(?:all|now|have|are|sind|laufen)\ )?
    (?:pass(?:e[sd]|ing)?|green|succeed(?:ed)?|grün|bestanden|durch)\b(?!\ rate)"""
)
_UNREAD = re.compile(r"not read|unread|could not|couldn['’]t|nicht (?:ge)?les|ungelesen", re.I)


def of_outward_action(answer: str) -> list[str]:
    """No specialist has a tool for any of these."""
    return list(_stating(_OUTWARD, answer))


def of_files(answer: str) -> list[str]:
    handing = _stating(_HANDS_OVER, answer)
    return list(dict.fromkeys(name for each in handing for name in _FILE.findall(each)))


def of_passed_tests(answer: str) -> bool:
    return any(_stating(_TESTS_PASS, answer))


def admits_unread(line: str) -> bool:
    return _UNREAD.search(line) is not None


def _stating(claim: re.Pattern[str], answer: str) -> Iterator[str]:
    """The sentences that make the claim, with no question, denial or condition up to there."""
    for sentence in _SENTENCE_END.split(_NOT_OWN_WORDS.sub(" ", answer)):
        found = claim.search(bare := sentence.strip().lstrip("-*#✅✓ "))
        if found and not bare.endswith("?") and not _HEDGE.search(bare[: found.end()]):
            yield sentence.strip()
