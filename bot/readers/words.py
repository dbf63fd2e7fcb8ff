"""English and German text as the terms that are indexed and looked up."""

import re
import unicodedata
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_SPELLED_UMLAUT = re.compile("(?<=[ao])e|(?<=[^aeq]u)e")
_LONGEST_WORD = 40
_SHORTEST_PART = 4
_STEMMERS = {name: SnowballStemmer(name) for name in ("english", "german")}


def split(text: str) -> list[str]:
    """Return the words, in lower case and without accents."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return [word[:_LONGEST_WORD] for word in _WORD.findall(plain)]


_STOP_WORDS = {
    "english": frozenset(
        split(
            """a about after again all also am an and any are aren as at be because been before
            being both but by can could couldn d did didn do does doesn doing don during each for
            from had hadn has hasn have haven having he her here hers herself him himself his how
            i if in into is isn it its itself just ll m many me might more most much my myself no
            nor not of off on once only or other our ours out over re s she should so some such t
            than that the their theirs them then there these they this those through to too up us
            ve very was wasn we were weren what when where which while who whom whose why will
            with would wouldn you your yours"""
        )
    ),
    "german": frozenset(
        split(
            """aber alle als also am an auch auf aus bei beim bin bis bist da damit dann das dass
            dein deine dem den denn der des dich die dies diese diesem diesen dieser dieses dir
            doch du durch ein eine einem einen einer eines er es etwas euch für gibt habe haben
            hab hast hat hatte hatten ich ihm ihn ihnen ihr ihre ihren im in ins ist kann kannst
            können mal man mein meine meinem meinen meiner meines mich mir mit muss nach nicht
            noch nur ob oder schon sehr sein seine seinen sich sie sind so soll über um und uns
            unser unsere vom von vor wann war waren warum was welche welchem welchen welcher
            welches wem wen wenn wer werden wie wieder will wir wird wo woher wohin wurde zu zum
            zur"""
        )
    ),
}
# In a text of unknown language these may well mean something.
_TWO_FACED = frozenset(split("war hat man bin den mit die dies not all such these"))
_SMALL_TALK = frozenset(
    split(
        """hi hello hey thanks thank thx ok okay yes yeah yep nope sure please great good fine nice
        cool perfect morning evening night bye cheers lot welcome sorry got right ivy hallo moin
        servus danke dank vielen schön bitte ja nein gut gute guten morgen tag abend nacht super
        prima klar alles tschüss geht gehts"""
    )
)


def indexed(text: str) -> list[str]:
    words, languages = _meaningful(text)
    terms = [form for word in words for form in _forms(word, languages)]
    if "german" in languages:
        terms += [part for word in words for part in _parts(word)]
    return list(dict.fromkeys(terms))


def asked(text: str) -> dict[str, tuple[str, ...]]:
    """Return each word of a query that says something, with the terms that count as it."""
    words, languages = _meaningful(text)
    if _SMALL_TALK.issuperset(words):
        return {}
    by_stem = {_forms(word, languages)[-1]: word for word in words}
    return {word: _forms(word, languages) for word in by_stem.values()}


def _meaningful(text: str) -> tuple[list[str], tuple[str, ...]]:
    """Return the words but for stop words, and the languages that they may be in."""
    words = split(text)
    english, german = (sum(word in stop for word in words) for stop in _STOP_WORDS.values())
    languages: tuple[str, ...] = ("german", "english")
    if abs(english - german) > 1:
        languages = ("english",) if english > german else ("german",)
    stop = _stop_words(languages)
    return [word for word in dict.fromkeys(words) if word not in stop], languages


@lru_cache
def _stop_words(languages: tuple[str, ...]) -> frozenset[str]:
    stop = frozenset[str]().union(*(_STOP_WORDS[language] for language in languages))
    return stop - _TWO_FACED if len(languages) > 1 else stop


def _forms(word: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    """Return the stems and the word itself, so that a name is found from either language."""
    return tuple(dict.fromkeys([word, *(_stem(word, language) for language in languages)]))


def _stem(word: str, language: str) -> str:
    if language == "german":
        word = _SPELLED_UMLAUT.sub("", word)
    return str(_STEMMERS[language].stem_word(word))


def _parts(word: str) -> list[str]:
    """Return the halves of every cut through a compound. Those that are no words do no harm."""
    cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1) if word.isalpha() else ()
    stems = (_stem(half, "german") for cut in cuts for half in (word[:cut], word[cut:]))
    return [stem for stem in stems if len(stem) >= _SHORTEST_PART]
