"""The language of everything that code says to the owner. One process serves one owner."""

import gettext
import io
from datetime import date, datetime
from functools import cache
from importlib.resources import files
from typing import Literal

from babel.dates import format_date
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_currency, format_decimal

Language = Literal["en", "de"]

_DAY_PATTERNS = {"en": "EEE d MMM y", "de": "EEE, d. MMM y"}
_language: Language = "en"


def use(language: Language) -> None:
    global _language
    _language = language


def language() -> Language:
    return _language


@cache
def _catalog(language: Language) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    # Compiled on first use, so that no build step can leave a stale catalog behind.
    compiled = io.BytesIO()
    with files("config").joinpath(f"locale/{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def _(message: str) -> str:
    return _catalog(_language).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalog(_language).ngettext(singular, plural, count)


def day(value: date) -> str:
    """Format a date like `Fri 25 Dec 2026`."""
    return format_date(value, _DAY_PATTERNS[_language], locale=_language)


def moment(local: datetime) -> str:
    """Format a time like `Fri 25 Dec 2026, 17:00`, in the zone that `local` carries."""
    return f"{day(local.date())}, {local:%H:%M}"


def dollars(amount: float) -> str:
    """Format dollars to the cent, or to hundredths of a cent where cents would hide the amount."""
    digits = 4 if 0 < amount < 0.1 else 2
    return format_currency(
        round(amount, digits), "USD", locale=_language, decimal_quantization=False
    )


def number(value: int) -> str:
    return format_decimal(value, locale=_language)


def shortened(lines: list[str], most: int) -> list[str]:
    rest = len(lines) - most
    return [*lines[:most], _("…and {count} more.").format(count=rest)] if rest > 0 else lines


def channel_name(channel: str) -> str:
    return "WhatsApp" if channel == "whatsapp" else channel.title()
