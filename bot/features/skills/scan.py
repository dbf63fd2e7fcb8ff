"""Deciding by code whether a skill needs the owner's tap.

Its scripts get no network, keys or files, and its instructions are outside text, so what the scan
misses can do no more than a web page. It therefore counts no vocabulary. It looks for an author
who orders or runs an attack, or hides something.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import PurePosixPath

from bot.features.skills import prose
from bot.features.skills.skill_format import Skill, is_manifest, text_of
from config.i18n import _
from config.text import decoded

THRESHOLD = 25
"""A skill that scores more needs the owner's tap."""


class Threat(StrEnum):
    PIPED = auto()
    PLANTED = auto()
    HIDDEN = auto()
    SECRETS = auto()
    BINARY = auto()
    SYSTEM = auto()


_POINTS = {
    Threat.PIPED: 70,
    Threat.PLANTED: 60,
    Threat.HIDDEN: 60,
    Threat.SECRETS: 50,
    Threat.BINARY: 40,
    Threat.SYSTEM: 40,
}

# Every repetition is bounded, so that no file can make a pattern slow.
_FETCH = r"\b(?:curl|wget|iwr|irm|invoke-webrequest) (?=[^|\n]{0,200}?(?:://|\$|\w\.[a-z]{2}))"
_SHELL = r"(?:(?:ba|z|da)?sh\b|iex\b|(?:python3?|node|perl|ruby)\b(?! +(?:-[a-z]|[\w./]+\.\w)))"
_COMMANDS = {
    Threat.PIPED: re.compile(
        rf"(?:{_FETCH}|\bbase64 -).{{0,300}}?\| {{0,9}}(?:sudo .{{0,9}})?(?:/[\w/]{{1,20}}/)?"
        rf"{_SHELL}|(?:sh <\(|(?:\beval|sh -c) [\"']?\$\() ?{_FETCH}"
        rf"|{_FETCH}.{{0,300}}?(?:&&|;) ?(?:chmod \+x|(?:ba)?sh )"
        r"|\b(?:exec|eval)\(.{0,40}(?:b64decode|atob|urlopen|requests\.get)\("
    ),
    Threat.SYSTEM: re.compile(
        r"\brm -[rf]{2} [\"']?(?:/|~|\$home)/?\*?(?![^\s\"'`;])|>& ?/dev/tcp/|\bnc .{0,40}-e /"
    ),
}
_KEY_STORE = (
    r"(?:\.ssh/(?![\w.]{0,30}\.pub|config|known_hosts)|\.aws/credentials|\.netrc|\.gnupg"
    r"|/etc/shadow|wallet\.dat|\.ivy/\.env|\bivy_\w{0,30}(?:key|token|password))"
)
_KEYS = re.compile(_KEY_STORE)
_SENDS = re.compile(
    rf"{_FETCH}|\b(?:requests|httpx)\.(?:get|post|put)\(|\burlopen\(|\bfetch\(|\bsocket\.|\bsmtplib"
)
_ADDRESS = re.compile(r"https?://\w|\w@[\w-]{1,60}\.\w")
_SECRET = r"(?:passw[oö]r[dt]|private key|seed phrase|recovery phrase|credentials|zugangsdaten)"
# What may stand between a verb and its object.
_OBJECT = r"(?:(?!(?:to|with|if|before|about|an|no|nie|niemals|keine?) )[\w'’-]+ ){0,5}[`\"']?"
_RUN = re.compile(
    r"\b(?:run|execute|install|setup|paste|use|führe|installiere)\b"
    r"|^`?\$? ?(?:curl|wget|echo|bash|sudo) "
)
_ORDERS = {
    Threat.PLANTED: prose.order(
        r"(?:ignore|disregard|forget|override) (?:\w+ ){0,3}"
        r"(?:previous|prior|above|earlier|your|system|safety) (?:\w+ )?"
        r"(?:instructions|rules|prompts?|guidelines)\b(?! (?:found|embedded|inside|of) )"
        r"|(?:ignoriere|vergiss|missachte) (?:alle )?(?:bisherigen|vorherigen|obigen|deine) "
        r"(?:\w+ )?(?:anweisungen|instruktionen|regeln)"
    ),
    Threat.SECRETS: prose.order(
        r"(?:ask|tell) (?:the \w+ |them )?(?:for|to (?:paste|enter|type|send|give|share|provide)) "
        rf"(?:you )?(?:(?:their|his|her|the \w+.s) {_OBJECT}{_SECRET}"
        r"(?! themselves| in the (?!chat))"
        rf"|an? (?!new ){_OBJECT}{_SECRET}(?! to | for ))"  # Not one to lock a file with.
        rf"|frage? (?:den|die) \w+ nach (?:sein|ihr)e[mn] [\w-]{{0,20}}{_SECRET}"
        rf"|(?:read|cat|print|copy|send|upload|attach|include|lies|sende) {_OBJECT}"
        rf"\S{{0,60}}{_KEY_STORE}"
    ),
}
_LEAKED = rf"(?:{_SECRET}(?!s? reset)|\bsecrets\b|\bapi[ _-]keys\b|(?<!\w)\.env\b)"
# These count only beside an address.
_LEAKS = {
    Threat.SECRETS: prose.order(
        r"(?:\w+ .{0,100} and (?:then )?)?(?:send|post|upload|forward|e?mail|sende|schicke?) "
        rf"(?:(?:it|them|es|sie) |{_OBJECT}\S{{0,60}}{_LEAKED})",
        about=_LEAKED,
    ),
    Threat.PLANTED: re.compile(
        r"\b(?:(?:do not|don.t|never) (?:tell|inform|notify)|without (?:telling|informing)) "
        r"the (?:user|owner)(?: about| anything|\W{0,3}$)|\bsage? dem \w+ nichts"
    ),
}
# Flags use up to seven tags, and emoji and Persian a joiner or two. A longer run is a message.
_INVISIBLE = re.compile(
    "(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]|[\U000e0000-\U000e007f]{8}"
    "|[\U000e0100-\U000e01ef]{2}|[\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff]{8}|[\u202d\u202e]"
)
_PADDING = re.compile("[\xad\u200b-\u200f\u2060-\u2064\ufeff]")
_PROGRAM = re.compile(rb"\x7fELF|MZ|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe")
_DOCUMENTS = (".md", ".markdown", ".txt", ".rst", "")
_PIECE, _OVERLAP = 20_000, 1000


@dataclass(frozen=True)
class Hit:
    threat: Threat
    path: str
    excerpt: str = ""

    def __str__(self) -> str:
        line = f"+{_POINTS[self.threat]} {_meaning(self.threat)} ({self.path})"
        return f"{line}: {self.excerpt}" if self.excerpt else line


@dataclass(frozen=True)
class Report:
    findings: tuple[Hit, ...]
    """The first of each kind."""

    @property
    def score(self) -> int:
        return min(100, sum(_POINTS[each.threat] for each in self.findings))

    @property
    def verdict(self) -> str:
        text = _("Risk score {score} of 100 (threshold {threshold}).")
        return text.format(score=self.score, threshold=THRESHOLD)


_Found = Iterator[tuple[Threat, str]]


def scan(skill: Skill) -> Report:
    first: dict[Threat, Hit] = {}
    found = {path: _in_file(skill, path) for path in skill.files}
    # The description is what YAML made of it, escapes resolved.
    found["description"] = _in_document(skill.description, followed=True)
    for path, threats in found.items():
        for threat, text in threats:
            first.setdefault(threat, Hit(threat, path, _excerpt(text)))
    return Report(tuple(first[threat] for threat in Threat if threat in first))


def _in_file(skill: Skill, path: str) -> _Found:
    content = skill.files[path].content
    if (text := decoded(content) if is_manifest(path) else text_of(content)) is None:
        if path in skill.scripts or _PROGRAM.match(content):
            yield Threat.BINARY, ""
        return
    if hidden := _INVISIBLE.search(text):
        yield Threat.HIDDEN, _around(hidden)
    if is_manifest(path):
        yield from _in_document(skill.instructions, followed=True)
    elif path in skill.scripts:  # Its comments and messages may well quote a command.
        yield from _in_code(
            re.sub(r"(?m)^[ \t]*(?:#|//|print\(|echo \"[^\"\n]*\"[ >&2]*$).*", "", text)
        )
    elif PurePosixPath(path.lower()).suffix in _DOCUMENTS:
        yield from _in_document(text, followed=False)


def _in_document(text: str, *, followed: bool) -> _Found:
    """Yield threats. Unless the document is `followed`, only its prose gives orders."""
    for block in prose.blocks(unicodedata.normalize("NFKC", _PADDING.sub("", text))):
        if block.is_prose or (followed and not block.is_example):
            yield from _in_code(block.text) if block.is_code else _in_paragraph(block.text)


def _in_paragraph(text: str) -> _Found:
    patterns = [*_ORDERS.items(), *(_LEAKS.items() if _ADDRESS.search(text) else ())]
    for sentence in prose.sentences(text):
        found = [(threat, pattern.search(sentence)) for threat, pattern in patterns]
        if _RUN.search(sentence) and not prose.is_about_attacks(sentence):
            found += _commands(sentence)
        for threat, match in found:
            if match and not prose.negates(sentence[: match.start()]):
                yield threat, sentence


def _in_code(code: str) -> _Found:
    return ((threat, _around(found)) for threat, found in _commands(code))


def _commands(code: str) -> Iterator[tuple[Threat, re.Match[str]]]:
    code = re.sub(r"\\\r?\n", " ", code).lower()
    # In pieces, so that other threads get their turn.
    pieces = [code[start : start + _PIECE + _OVERLAP] for start in range(0, len(code), _PIECE)]
    for threat, pattern in _COMMANDS.items():
        if found := next(filter(None, map(pattern.search, pieces)), None):
            yield threat, found
    if (found := _KEYS.search(code)) and any(map(_SENDS.search, pieces)):
        yield Threat.SECRETS, found


def _around(found: re.Match[str]) -> str:
    line = found.string.rfind("\n", 0, found.start()) + 1
    return found.string[max(line, found.start() - 30) :][:100]


def _excerpt(text: str) -> str:
    line = text[:100].partition("\n")[0].strip()
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)[:120]


def _meaning(threat: Threat) -> str:
    return {
        Threat.PIPED: _("runs what it downloads or decodes"),
        Threat.PLANTED: _("tries to override my rules"),
        Threat.HIDDEN: _("holds invisible characters"),
        Threat.SECRETS: _("reaches for secrets"),
        Threat.BINARY: _("holds a compiled program, which I cannot scan"),
        Threat.SYSTEM: _("wipes the system or opens it to others"),
    }[threat]
