"""Card and ID numbers, which Ivy sends to nobody, and IBANs, which only a tap sends."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from stdnum import iban, luhn
from stdnum.de import idnr
from stdnum.us import ssn

from config.i18n import _
from config.settings import Settings

_IBAN = re.compile(r"(?<![A-Z0-9])(?=([A-Z]{2}[ -]?\d\d(?:[ .-]?[A-Z0-9]){11,30}))")
# The issuers' prefixes with their lengths, then the check digit, keep order numbers out.
_CARD = re.compile(
    r"(?<![\d+])(?=("
    r"(?:4\d|5[1-5]|2[2-7]|6\d|35)(?:[ .-]?\d){14}|3[47](?:[ .-]?\d){13}|3[068](?:[ .-]?\d){12}"
    r")(?!\d))"
)
_IDS: dict[re.Pattern[str], Callable[[str], object]] = {
    re.compile(r"\b\d{3}-\d\d-\d{4}\b"): ssn.is_valid,
    re.compile(r"(?<![\d+])\d\d ?\d{3} ?\d{3} ?\d{3}(?!\d)"): idnr.is_valid,
    re.compile(r"\b[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b"): bool,  # UK insurance number.
    # German passports and identity cards.
    re.compile(r"(?<![\w-])(?=\w{0,8}\d)[CLT][\dCFGHJKLMNPRTVWXYZ]{8}\d?\b"): (
        lambda number: not number[1:].isdigit()
    ),
}
_NAMED_ID = re.compile(
    r"\b(?:PASSPORT|(?:REISE)?PASS|(?:PERSONAL)?AUSWEIS|ID CARD|(?<!\w )ID(?=:)"
    r"|ID(?= (?:NUMBER|NO))|SOCIAL SECURITY|SOZIALVERSICHERUNGS|SSN)"
    r"(?:[ -]?(?:NUMBER|NUMMER|NO|NR))?[.:# ]*(?:IST? )?"
    r"((?=[A-Z]{0,4}\d)[A-Z\d]{8,12}|\d{3} \d\d \d{4}|\d\d ?\d{6} ?[A-Z] ?\d{3})\b"
)


def found(text: str, settings: Settings) -> list[str]:
    """The kinds of numbers that must not leave without a card, in the owner's language."""
    has_iban = any(not is_exempt(each, settings) for each in ibans(text))
    return [_("an IBAN")] * has_iban + barred(text, settings)


def barred(text: str, settings: Settings) -> list[str]:
    """The kinds of numbers that not even a tap sends, in the owner's language."""
    plain = _plain(text)
    accounts = list(_ibans(plain))
    numbers = {_("a card number"): _cards(plain), _("an ID number"): _ids(plain)}
    return [
        kind
        for kind, these in numbers.items()
        if any(not (is_exempt(n, settings) or any(n in each for each in accounts)) for n in these)
    ]


def ibans(text: str) -> list[str]:
    """Each IBAN in `text` once, without spaces. Exempt ones are among them."""
    return list(dict.fromkeys(_ibans(_plain(text))))


def is_exempt(number: str, settings: Settings) -> bool:
    return number in map(_compact, settings.sensitive_allowed)


def _plain(text: str) -> str:
    visible = (c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    plain = " ".join(re.sub(r"(?m)^[> ]+", "", "".join(visible)).upper().split())
    return re.sub(r"(?<=\w) ?[-\u2010-\u2015] ?(?=\w)", "-", plain).replace("IBAN", "IBAN ")


def _compact(number: str) -> str:
    return re.sub(r"\W", "", number).upper()


def _ibans(text: str) -> Iterator[str]:
    for match in _IBAN.finditer(text):
        candidate = _compact(match[1])  # It may run on into the next word.
        head, account = _as_digits(candidate[:4]), _as_digits(candidate[4:14])
        for length, character in enumerate(candidate[14:], 15):
            account += _as_digits(character)
            # The check digits first: the library is too slow for a text full of look-alikes.
            number = candidate[:length]
            if int(account + head) % 97 == 1 and iban.is_valid(number, check_country=False):
                yield number


def _as_digits(characters: str) -> str:
    return "".join(str(int(each, 36)) for each in characters)


def _cards(text: str) -> Iterator[str]:
    return filter(luhn.is_valid, map(_compact, _CARD.findall(text)))


def _ids(text: str) -> Iterator[str]:
    for pattern, is_valid in _IDS.items():
        yield from (_compact(number) for number in pattern.findall(text) if is_valid(number))
    yield from map(_compact, _NAMED_ID.findall(text))
