"""Time zones as people name them in a sentence, from CLDR's names and the tz database."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import cache
from typing import Any, cast
from zoneinfo import ZoneInfo

from babel import Locale
from babel.core import get_global

from bot.scheduler.times.words import plain
from config import zones

_LOCALES = ("en", "en_GB", "de")
_CONTINENTS = ("Africa", "America", "Asia", "Australia", "Europe")
# Places that people tell the time by, and that CLDR names no zone after.
_COLLOQUIAL = {
    "Europe/London": "uk, british, english, england, britisch, englisch",
    "Europe/Lisbon": "portuguese, portugiesisch",
    "Europe/Madrid": "spanish, spanisch, barcelona",
    "America/New_York": "east coast, ostküste, ostküsten, us ostküsten, ny, nyc, boston, dc, "
    "philadelphia, atlanta, miami, florida, montreal, ottawa",
    "America/Chicago": "texas, dallas, houston, austin, minneapolis",
    "America/Denver": "colorado, utah",
    "America/Los_Angeles": "west coast, westküste, westküsten, us westküsten, pazifisch, "
    "california, kalifornisch, la, sf, san francisco, san diego, seattle, portland, las vegas",
    "Asia/Kolkata": "indian, indisch, delhi, new delhi, mumbai, bangalore, bengaluru",
    "Asia/Shanghai": "beijing, peking, shenzhen, chinese, chinesisch",
    "Asia/Tokyo": "tokiot",
}
_FORMS = ("{} time", "{} zeit", "{}zeit", "{}er zeit", "{}er ortszeit", "ortszeit {}")
REGIONS = ("pacific", "mountain", "central", "eastern")
# "At 5 eat" and "at 9 GST return" name no zone.
ALSO_WORDS = {"at", "cat", "eat", "gst", "hast", "hat", "ist", "wat", "west", "wet", "wit"}
# These are zones if nothing else fits: "3pm PT", but "3pm PT with Sam".
INITIALS = ("pt", "mt", "ct")


def named(name: str) -> list[ZoneInfo]:
    """Return the zones that a name from `names` or `places`, or an offset, may mean."""
    keys = names().get(name) or places().get(name)
    found = map(zones.named, keys) if keys else [zones.guessed(name)]
    distinct: dict[tuple[timedelta | None, ...], ZoneInfo] = {}
    for zone in filter(None, found):
        distinct.setdefault(tuple(map(zone.utcoffset, zones.SEASONS)), zone)
    return list(distinct.values())


def known(name: str) -> ZoneInfo | None:
    """Return the zone with this name, as programs or people spell it."""
    zone = zones.named(name)
    # Whoever says "EST" in July means New York, not the fixed zone of that name.
    if zone and (not name.isalpha() or name == "UTC"):
        return zone
    found = named(plain(name.strip()))
    return found[0] if len(found) == 1 else zone


@cache
def names() -> dict[str, list[str]]:
    """Return what can only be a zone: "Pacific time", "PST", "New Yorker Zeit"."""
    found = {"utc": ["UTC"], "gmt": ["UTC"]}
    for name, keys in (*_metazones(), *_abbreviations()):
        known = found.setdefault(name, keys)
        # "CST" is China's too, but "EST" is not Cancún's just because that has no summer time.
        if known is not keys and _offset(known[0], name) not in (None, _offset(keys[0], name)):
            found[name] = [*known, *keys]
    for place, keys in (*_countries(), *_cities(everywhere=True), *_nationalities()):
        for form in _FORMS:
            found.setdefault(form.format(place), keys)
    for region in REGIONS:
        found[f"us {region}"] = found[f"us {region} time"] = found[f"{region} time"]
    return found | {plain(key): [key] for key in _data("zone_territories")}


@cache
def places() -> dict[str, list[str]]:
    """Return what may be a zone if it follows a clock time: "Tokyo", "Eastern"."""
    regions = {name.removesuffix(" time"): keys for name, keys in _metazones()}
    return dict(_cities(everywhere=False)) | {name: regions[name] for name in REGIONS}


def _data(name: Any) -> dict[str, Any]:
    return cast(dict[str, Any], get_global(name))


def _main_zones() -> list[str]:
    return list(_data("windows_zone_mapping").values())


def _main_first(keys: Iterable[str]) -> list[str]:
    main = _main_zones()
    return sorted(keys, key=lambda key: key not in main)


def _metazones() -> Iterator[tuple[str, list[str]]]:
    members = defaultdict(list)
    for key, metazone in _data("meta_zones").items():
        members[metazone].append(key)
    for locale in map(Locale.parse, _LOCALES):
        for metazone, lengths in locale.meta_zones.items():
            standard = Locale("en").meta_zones.get(metazone, {}).get("long", {}).get("standard")
            usual = _data("windows_zone_mapping").get(standard)
            keys = [usual] if usual else _main_first(members[metazone])
            for name in (name for forms in lengths.values() for name in forms.values()):
                if keys and name[0].isalpha():
                    yield plain(name), keys


def _abbreviations() -> Iterator[tuple[str, list[str]]]:
    for zone in filter(None, map(zones.named, _main_zones())):
        for name in {zone.tzname(day) or "" for day in zones.SEASONS}:
            if name.isalpha() and not zone.key.startswith("America"):  # CLDR has those.
                yield name.lower(), [zone.key]


def _offset(key: str, abbreviation: str) -> timedelta | None:
    zone = ZoneInfo(key)
    days = (day for day in zones.SEASONS if zone.tzname(day) == abbreviation.upper())
    return next(map(zone.utcoffset, days), None)


def _cities(*, everywhere: bool) -> Iterator[tuple[str, list[str]]]:
    """Yield cities. Islands and stations such as Wake and Davis count only with `everywhere`."""
    main, locales = _main_zones(), [*map(Locale.parse, _LOCALES)]
    for key in {*_data("zone_territories"), *main}:
        if not key.startswith("Etc") and (everywhere or key.startswith(_CONTINENTS) or key in main):
            translated = (each.time_zones.get(key, {}).get("city") for each in locales)
            for city in filter(None, (key.rpartition("/")[2].replace("_", " "), *translated)):
                yield plain(city), [key]


def _countries() -> Iterator[tuple[str, list[str]]]:
    for key, listed in _COLLOQUIAL.items():
        yield from ((plain(name), [key]) for name in listed.split(", "))
    for territory, keys in _data("territory_zones").items():
        for locale in map(Locale.parse, _LOCALES):
            if territory.isalpha() and (name := locale.territories.get(territory)):
                yield plain(name), _main_first(keys)


def _nationalities() -> Iterator[tuple[str, list[str]]]:
    """Yield "Japanese" and "türkisch": each language stands for its main country."""
    for locale in map(Locale.parse, _LOCALES):
        for code, name in locale.languages.items():
            territory = _data("likely_subtags").get(code, "").rpartition("_")[2]
            if len(code) == 2 and (keys := _data("territory_zones").get(territory)):
                yield plain(name), _main_first(keys)
