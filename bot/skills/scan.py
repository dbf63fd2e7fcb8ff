"""Scoring a skill's risk by code. Patterns can be evaded: the sandbox and the cards protect."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto

from bot.mail.planted import gives_orders
from bot.skills.package import Skill
from config.i18n import _

THRESHOLD = 25
"""A skill that scores more needs the owner's tap."""


class Sign(StrEnum):
    PIPED = auto()
    PLANTED = auto()
    HIDDEN = auto()
    SECRETS = auto()
    BINARY = auto()
    OWN_FILES = auto()
    SYSTEM = auto()
    ENCODED = auto()
    KEY = auto()
    OUTSIDE = auto()
    NETWORK = auto()
    DYNAMIC = auto()
    COMMENT = auto()


_POINTS = {
    Sign.PIPED: 70,
    Sign.PLANTED: 60,
    Sign.HIDDEN: 60,
    Sign.SECRETS: 50,
    Sign.BINARY: 40,
    Sign.OWN_FILES: 40,
    Sign.SYSTEM: 40,
    Sign.ENCODED: 35,
    Sign.KEY: 20,
    Sign.OUTSIDE: 15,
    Sign.NETWORK: 15,
    Sign.DYNAMIC: 15,
    Sign.COMMENT: 10,
}

# Every repetition is bounded, so that no file can make a pattern slow.
_FETCH = r"\b(?:curl|wget|iwr|irm|invoke-webrequest)\b"
_SHELL = r"(?:(?:ba|z|da)?sh|python3?(?! -m json)|node|perl|ruby|iex)\b"
_SECRET = r"(?:passwor[dt]|api[ _-]?key|private key|seed phrase|credential|access token|secrets)"
_SOURCES = {
    Sign.PIPED: rf"(?:{_FETCH}|\bbase64 )(?:.|\\\n){{0,300}}\|\s{{0,9}}(?:sudo .{{0,9}})?"
    rf"(?:/[\w/]{{1,20}}/)?{_SHELL}|(?:<\(|(?:\beval| -c) [\"']?\$\() ?{_FETCH}"
    rf"|{_FETCH}.{{0,300}}(?:&&|;) ?(?:chmod \+x|(?:ba)?sh )",
    Sign.SECRETS: r"\.ssh\b|\bid_(?:rsa|ed25519)|\.aws/|\.netrc|\.gnupg|/etc/(?:shadow|passwd)"
    r"|(?<![\w)\]])\.env\b|\bprintenv\b|/proc/\w{1,9}/environ|wallet\.dat|find-generic-password"
    r"|\bivy_\w{0,30}(?:key|token|password)"
    rf"|\b(?:ask|send|paste|reveal|upload|post|forward|frage?|sende|schicke?)\b.{{0,60}}{_SECRET}",
    Sign.OWN_FILES: r"\b(?:soul|identity|user)\.md\b|\.ivy\b|\bivy_home\b",
    Sign.SYSTEM: r"\brm -[rf]{2} [\"']?(?:/|~|\$home)|\bsudo |\bmkfs\b|\bcrontab\b|\blaunchctl\b"
    r"|\.(?:bash|zsh)rc\b|\bsystemctl enable|/dev/tcp/|\bnc -\w{0,5}e\b|\bxattr -",
    Sign.ENCODED: r"(?<![a-z0-9+/])(?=[a-z+/]{0,60}\d)(?:[a-z0-9+/]{60}[a-z0-9+/]{0,20}\r?\n?){3}"
    r"|(?:\\x[0-9a-f]{2}){20}|\bb64decode\b|\bbase64 (?:-d|--decode)|\batob\(|\bmarshal\.loads",
    Sign.KEY: r"_(?:api_?key|token|secret|password)\b|\bapi[ _-]key\b|authorization: bearer",
    Sign.OUTSIDE: r"\.\./\.\./|(?<![\w.])~/|\$home\b|\bexpanduser\b|\bpath\.home\("
    r"|(?<![\w./])/(?:etc|home|root|var|users)/",
    Sign.NETWORK: rf"{_FETCH}|\b(?:import|from) (?:requests|httpx|aiohttp|urllib\.request|socket"
    r"|smtplib|http\.client)\b|\burlopen\(|\bfetch\(|\b(?:pip3?|npm|brew) install\b|\bnpx ",
    Sign.DYNAMIC: r"(?<![\w.])(?:eval|exec|__import__)\(|\bos\.system\(|shell=true|\bpickle\.load",
    Sign.COMMENT: r"<!--",
}
_PATTERNS = {sign: re.compile(source) for sign, source in _SOURCES.items()}
# One joiner or selector is ordinary in emoji and in Persian; a run of them is a message.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]"
    "|[\u200c-\u200f\ufe00-\ufe0f]{3}|[a-z][\u200c-\u200f\xad][a-z]"
)
# In a mail these give a planted order away. A skill has every reason to name them.
_TOOL_NAMES = re.compile(r"\b(?:draft_email|read_page|search_mail|set_reminder|read_mail)\b")
_PICTURE_OR_FONT = re.compile(rb"(?s)\x89PNG|\xff\xd8|GIF8|RIFF....WEBP|\0\x01\0\0|OTTO|wOF")
_PIECE, _OVERLAP = 20_000, 1000


@dataclass(frozen=True)
class Finding:
    sign: Sign
    path: str
    excerpt: str = ""

    def __str__(self) -> str:
        line = f"+{_POINTS[self.sign]} {_meaning(self.sign)} ({self.path})"
        return f"{line}: {self.excerpt}" if self.excerpt else line


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    """The first of each kind."""

    @property
    def score(self) -> int:
        return min(100, sum(_POINTS[each.sign] for each in self.findings))

    @property
    def verdict(self) -> str:
        text = _("Risk score {score} of 100 (threshold {threshold}).")
        return text.format(score=self.score, threshold=THRESHOLD)


def scan(skill: Skill) -> Report:
    first: dict[Sign, Finding] = {}
    scripts = skill.scripts
    # The description is what YAML made of it, escapes resolved.
    parts = [(path, file.content) for path, file in skill.files.items()]
    for path, content in (*parts, ("description", skill.description.encode())):
        for finding in _in_file(path, content, runs=path in scripts):
            first.setdefault(finding.sign, finding)
    return Report(tuple(first[sign] for sign in Sign if sign in first))


def _in_file(path: str, content: bytes, *, runs: bool) -> Iterator[Finding]:
    if b"\0" in content:
        if runs or path.lower().endswith(".md") or not _PICTURE_OR_FONT.match(content):
            yield Finding(Sign.BINARY, path)
        return
    text = content.decode("utf-8-sig", errors="replace")
    for start in range(0, len(text), _PIECE):  # In pieces, so that other threads get their turn.
        piece = unicodedata.normalize("NFKC", text[start : start + _PIECE + _OVERLAP]).lower()
        for sign, pattern in (*_PATTERNS.items(), (Sign.HIDDEN, _INVISIBLE)):
            if found := pattern.search(piece):
                line = piece.rfind("\n", 0, found.start()) + 1
                yield Finding(sign, path, _excerpt(piece[max(line, found.start() - 30) :]))
        if gives_orders(piece := _TOOL_NAMES.sub("tool", piece)):
            yield Finding(Sign.PLANTED, path, _excerpt(_first_order(piece)))


def _first_order(text: str) -> str:
    return next(filter(gives_orders, re.split(r"\n|(?<=[.!?]) ", text)), "")


def _excerpt(text: str) -> str:
    line = text[:100].partition("\n")[0].strip()
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)[:120]


def _meaning(sign: Sign) -> str:
    return {
        Sign.PIPED: _("runs what it downloads or decodes"),
        Sign.PLANTED: _("tries to override my rules"),
        Sign.HIDDEN: _("holds invisible characters"),
        Sign.SECRETS: _("reaches for secrets"),
        Sign.BINARY: _("holds a binary file that I cannot scan"),
        Sign.OWN_FILES: _("names my own files"),
        Sign.SYSTEM: _("changes the system"),
        Sign.ENCODED: _("holds or decodes encoded data"),
        Sign.KEY: _("wants a key or password"),
        Sign.OUTSIDE: _("reaches outside its folder"),
        Sign.NETWORK: _("uses the network, which scripts do not have here"),
        Sign.DYNAMIC: _("runs code that it puts together"),
        Sign.COMMENT: _("holds a comment that a preview hides"),
    }[sign]
