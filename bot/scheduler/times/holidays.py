"""Holidays by the names that people call them, which lists of official days off mostly lack."""

from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import SU, TH, relativedelta

_FIXED = {
    "new year's day, new years day, new year day, new year's, new year, neujahr, neujahrstag": (
        1,
        1,
    ),
    "epiphany, dreikönigstag, heilige drei könige": (1, 6),
    "valentine's day, valentines day, valentinstag": (2, 14),
    "st patrick's day, st patricks day": (3, 17),
    "may day, tag der arbeit, maifeiertag": (5, 1),
    "tag der deutschen einheit": (10, 3),
    "halloween, reformationstag": (10, 31),
    "all saints' day, all saints day, allerheiligen": (11, 1),
    "martinstag": (11, 11),
    "nikolaus, nikolaustag": (12, 6),
    "christmas eve, xmas eve, heiligabend, heilig abend, heiligen abend": (12, 24),
    "christmas, christmas day, xmas, weihnachten, ersten weihnachtstag": (12, 25),
    "boxing day, zweiten weihnachtstag, zweiten weihnachtsfeiertag": (12, 26),
    "new year's eve, new years eve, silvester, sylvester": (12, 31),
}
_FROM_EASTER = {
    "weiberfastnacht": -52,
    "rosenmontag": -48,
    "shrove tuesday, mardi gras, faschingsdienstag": -47,
    "ash wednesday, aschermittwoch": -46,
    "palm sunday, palmsonntag": -7,
    "maundy thursday, gründonnerstag": -3,
    "good friday, karfreitag": -2,
    "holy saturday, karsamstag": -1,
    "easter, easter sunday, easter day, ostern, ostersonntag": 0,
    "easter monday, ostermontag": 1,
    "ascension day, himmelfahrt, christi himmelfahrt, vatertag": 39,
    "pentecost, whitsun, whit sunday, pfingsten, pfingstsonntag": 49,
    "whit monday, pfingstmontag": 50,
    "corpus christi, fronleichnam": 60,
}
_BY_WEEKDAY = {
    "muttertag": relativedelta(month=5, day=1, weekday=SU(2)),
    "thanksgiving, thanksgiving day": relativedelta(month=11, day=1, weekday=TH(4)),
    "black friday": relativedelta(month=11, day=23, weekday=4),
    "cyber monday": relativedelta(month=11, day=26, weekday=0),
}
_ALL = [*_FIXED, *_FROM_EASTER, *_BY_WEEKDAY]


def spellings() -> dict[str, str]:
    """Return the token for each name of a holiday."""
    found = {name: f"holiday{at}" for at, names in enumerate(_ALL) for name in names.split(", ")}
    # "An Ostern" is a date, and "an Easter egg" is none.
    return found | {f"an {name}": f"on {it}" for name, it in found.items() if name[0] not in "ae"}


def date_of(token: str, year: int) -> date:
    names = _ALL[int(token.removeprefix("holiday"))]
    if names in _FIXED:
        return date(year, *_FIXED[names])
    found: date = (
        easter(year) + timedelta(days=_FROM_EASTER[names])
        if names in _FROM_EASTER
        else date(year, 1, 1) + _BY_WEEKDAY[names]
    )
    return found
