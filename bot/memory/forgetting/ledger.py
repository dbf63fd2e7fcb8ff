"""What was forgotten, as ids and as salted hashes, in two files that are in no backup.

The ids find rows. The hashes recognise a sentence in a file, or a note that is imported again.
They are stored, so the way words are compared must not change.
"""

import hashlib
import json
import re
import secrets
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Self, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter, ValidationError

from bot.memory import text_keys
from bot.memory.forgetting.catalogue import rows_of
from config.core import Tx
from config.errors import UserError
from config.home import IDENTITY_FILES, Home
from config.i18n import _
from config.text import storable

T = TypeVar("T")

_FILE = "data/forgotten.json"
_BY_INSTANCE = TypeAdapter(dict[str, list[list[str]]])
_HASHES_FILE = "data/forgotten-hashes.json"
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")
_ACCENT = re.compile("[\u0300-\u036f]|(?<=[aou])e")  # Müller, Muller and Mueller are one word.
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[ ./()-]+(?=\d)")
_PLURAL = re.compile(r"(?<=[^\W\d]{3})s$")
_ENDING = re.compile(r"(?<=[^\W\d]{3})(?:ing|ed|es|en|st|e|s|t|n)$")
_SENTENCE = re.compile(r"\S.*?(?:(?<=[.!?])(?<!\d\.)\s+|$)")


def read(home: Home, instance: str | None) -> list[list[str]] | None:
    """Return one list for each forgetting. Ids mean something only within their instance."""
    return _all(home).get(instance or "")


def note(home: Home, instance: str | None, forgettings: Iterable[Collection[str]]) -> None:
    ledger = _all(home)
    known = ledger.setdefault(instance or "", [])
    known += (refs for refs in map(sorted, forgettings) if refs not in known)
    home.write(_FILE, json.dumps(ledger))


def _all(home: Home) -> dict[str, list[list[str]]]:
    return _load(home, _FILE, _BY_INSTANCE.validate_json)


def _load(home: Home, name: str, parse: Callable[[str], T]) -> T:
    try:
        return parse(home.read(name) or "{}")
    except ValidationError as error:
        text = _("{path} is damaged. Put back a copy of it, or delete it.")
        raise UserError(text.format(path=home.path / name)) from error


class Forgetting(BaseModel):
    instance: str | None
    at: AwareDatetime
    refs: list[str]
    phrases: list[list[str]]
    """A text with all the words of one of these gives it away."""
    sentences: list[str] = []
    """Those of the identity files and context/ that did."""
    items: list[str]
    """The entries, log lines and imported messages that went, the last with their speakers."""


class Hashes(BaseModel):
    salt: str = Field(default_factory=lambda: secrets.token_hex(16))
    forgettings: list[Forgetting] = []

    @classmethod
    def read(cls, home: Home) -> Self:
        return _load(home, _HASHES_FILE, cls.model_validate_json)

    def of(self, text: str) -> str:
        return hashlib.sha256(f"{self.salt}{text}".encode(errors="replace")).hexdigest()[:16]

    def of_item(self, text: str) -> str:
        return self.of(text_keys.gist(storable(text)))

    def items(self) -> set[str]:
        return {item for each in self.forgettings for item in each.items}


class Matcher:
    """Finds the words of the `later` forgettings, and the very sentences of all."""

    def __init__(self, hashes: Hashes, later: Iterable[Forgetting]) -> None:
        self._hashes = hashes
        self._phrases = {frozenset(phrase) for each in later for phrase in each.phrases}
        self._sentences = {sentence for each in hashes.forgettings for sentence in each.sentences}
        self._of_word = lru_cache(100_000)(self._hash_word)

    @property
    def has_words(self) -> bool:
        return bool(self._phrases)

    @property
    def is_empty(self) -> bool:
        return not (self._phrases or self._sentences)

    def add(self, phrase: str) -> None:
        spellings = filter(None, _spellings(phrase))
        self._phrases.update(frozenset(_hash_phrase(self._hashes, words)) for words in spellings)

    def has_phrase(self, text: str) -> bool:
        if not self._phrases:
            return False
        for line in text.splitlines():
            words = {word for spelling in _spellings(line) for word in spelling}
            found = {digest for word in words for digest in self._of_word(word)}
            if any(phrase <= found for phrase in self._phrases):
                return True
        return False

    def parts_of(self, line: str) -> list[str]:
        """Return the sentences of `line` that give something away, or the line if only it does."""
        return [*filter(self._tells, _SENTENCE.findall(line))] or [line] * self._tells(line)

    def _tells(self, text: str) -> bool:
        return self.has_phrase(text) or self._hashes.of_item(text) in self._sentences

    def _hash_word(self, word: str) -> tuple[str, ...]:
        return tuple(self._hashes.of(_stem(word, alone=alone)) for alone in (True, False))


def note_hashes(tx: Tx, refs: Collection[str], phrases: Iterable[str]) -> None:
    """Record a forgetting. Call it while the rows are still there."""
    hashes = Hashes.read(tx.home)
    spellings = {tuple(words) for phrase in phrases for words in _spellings(phrase) if words}
    texts = [row.text for kind in ("memory", "journal") for row in rows_of(tx, refs, kind, "text")]
    texts += (f"{row.speaker} {row.text}" for row in rows_of(tx, refs, "passage"))
    new = Forgetting(
        instance=tx.mark("instance"),
        at=tx.now,
        refs=sorted(refs),
        phrases=sorted(_hash_phrase(hashes, words) for words in spellings),
        items=sorted({*map(hashes.of_item, texts)}),
    )
    matcher = Matcher(hashes, [new])
    parts = (part for line in _lines_of_notes(tx.home) for part in matcher.parts_of(line))
    new.sentences = sorted({*map(hashes.of_item, parts)})
    hashes.forgettings.append(new)
    tx.home.write(_HASHES_FILE, hashes.model_dump_json())


def standing_files(home: Home) -> list[str]:
    """Return the owner's files that Ivy reads before every answer."""
    return [*IDENTITY_FILES, *home.context_files()]


def _lines_of_notes(home: Home) -> Iterator[str]:
    for name in standing_files(home):
        with suppress(UserError):
            yield from home.read(name).splitlines()


def _hash_phrase(hashes: Hashes, words: Sequence[str]) -> list[str]:
    return sorted({hashes.of(_stem(word, alone=len(words) == 1)) for word in words})


def _spellings(text: str) -> Iterator[list[str]]:
    """Yield the words of `text`: with a number's groups of digits apart, and joined."""
    folded = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return map(_WORD.findall, {folded, _BETWEEN_DIGITS.sub("", folded)})


def _stem(word: str, *, alone: bool) -> str:
    """Return the stem. A lone "Bill" must not find "billing"; beside other words it may."""
    return f"={_PLURAL.sub('', word)}" if alone else _ENDING.sub("", word)
