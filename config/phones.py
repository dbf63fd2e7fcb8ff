"""Phone numbers as people type them, and as WhatsApp spells them."""

import re
import unicodedata

from babel.core import get_global

from config.i18n import _

TWILIO_SANDBOX = "whatsapp:+14155238886"

_PREFIX = "whatsapp:"
_SCOPED_ID = re.compile(r"[A-Z]{2}\.(?:ENT\.)?[A-Za-z0-9]{1,128}")
_FICTIONAL = re.compile(r"\+1555[0-9]{7}")  # In no numbering plan, but Meta hands them out.
# WhatsApp may or may not report the digit between the two groups.
_OPTIONAL_DIGITS = (
    re.compile(r"(\+52)1([0-9]{10})"),
    re.compile(r"(\+54)9([0-9]{10})"),
    re.compile(r"(\+55[0-9]{2})9([6-9][0-9]{7})"),  # Landlines start with 2 to 5.
)


def whatsapp_address(typed: str, zone: str) -> str:
    """Return `whatsapp:+4915123456789`. A national number is of the country of the IANA `zone`.

    Raises ValueError, worded for the owner, rather than guess at somebody else's number.
    """
    text = "".join(
        char for char in unicodedata.normalize("NFKC", typed) if unicodedata.category(char) != "Cf"
    ).strip()
    if text.lower().startswith(_PREFIX):
        text = text[len(_PREFIX) :].strip()
    if _SCOPED_ID.fullmatch(text):
        return _PREFIX + text
    digits = re.sub(r"[\s./()\[\]\u2010-\u2015\u2212-]", "", text)
    numbers = _readings(digits, _country(zone)) if re.fullmatch(r"\+?\d+", digits) else set()
    if not numbers:
        raise ValueError(_("not a phone number; write it like +49 151 23456789"))
    if len(numbers) > 1:
        raise ValueError(_("could be more than one number; start with + and the country code"))
    return _PREFIX + numbers.pop()


def same_phone(a: str, b: str) -> bool:
    """True if two addresses are one phone, which Mexico, Argentina and Brazil spell two ways."""
    return _shortest(a) == _shortest(b)


def _shortest(address: str) -> str:
    for pattern in _OPTIONAL_DIGITS:
        if found := pattern.fullmatch(address, len(_PREFIX)):
            return address[: len(_PREFIX)] + found[1] + found[2]
    return address


def _country(zone: str) -> str | None:
    # Babel files some zones under an older name, such as Asia/Calcutta.
    territories = get_global("zone_territories")
    country = territories.get(zone) or territories.get(get_global("zone_aliases").get(zone, ""))
    return str(country) if country else None


def _readings(digits: str, country: str | None) -> set[str]:
    """Return every real number that the digits could mean."""
    if digits.startswith("+"):
        return set(filter(None, [_e164(digits, None)]))
    # Outside North America 011 also starts area codes, so both readings are tried.
    abroad = _e164("+" + re.sub(r"^(00|011)", "", digits), None)
    home = _e164(digits, country)
    # 49151… is also a landline in the area 0491, but nobody who types it means +49 49151….
    if abroad and home and re.fullmatch(rf"\+(\d+)(?=\1){digits}", home):
        return {abroad}
    return set(filter(None, [abroad, home]))


def _e164(digits: str, country: str | None) -> str | None:
    import phonenumbers  # Slow to load, and only WhatsApp needs it.

    try:
        number = phonenumbers.parse(digits, country)
    except phonenumbers.NumberParseException:
        return None
    spelled = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    # The library no longer knows the older spellings that WhatsApp still uses.
    current = re.sub(r"^\+521(?=[0-9]{10}$)", "+52", spelled)
    current = re.sub(r"^(\+55[0-9]{2})(?=[6-9][0-9]{7}$)", r"\g<1>9", current)
    real = phonenumbers.is_valid_number(
        phonenumbers.parse(current) if current != spelled else number
    )
    return spelled if real or _FICTIONAL.fullmatch(spelled) else None
