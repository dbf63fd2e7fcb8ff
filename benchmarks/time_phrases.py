"""How many time phrases `/remind` sets right, asks about or sets wrong, without a model.

    python -m benchmarks.time_phrases PATH [--half first|second] [--show asked|wrong]

PATH is a table of tab-separated columns under one heading line: language, kind, now
("Mon 2016-11-07 00:00", in Berlin), the argument of `/remind`, and the right values with " | "
between them. A value is a date, a time, both, a range of times, or a repeat in TIMEX notation.
Each phrase stands in two rows, before and after the same subject. Buttons count as asked.
"""

import argparse
import re
import zlib
from collections import Counter
from datetime import datetime, timedelta
from itertools import islice, pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from bot.scheduler.schedule import Once, Recurring, ScheduleError, firings_after
from bot.scheduler.times.phrases import parse_reminder

BERLIN = ZoneInfo("Europe/Berlin")
_SINGLE = re.compile(r"(\d{4}-\d\d-\d\d)? ?(?:(\d\d:\d\d)(?:\.\.(\d\d:\d\d))?)?")
_PERIOD = re.compile(r"P(T?)([\d.]+)(WE|WD|[YMWDH])")
_REPEAT = re.compile(r"(?:XXXX-(?:WXX-(\d|WE|WD)|(XX|\d\d)-(\d\d)))?(?:T(\w\w)(?::(\d\d))?)?")
_HOURS = {"MO": (8, 12), "AF": (12, 16), "EV": (16, 20), "NI": (20, 24)}
_WEEKDAYS = {"WE": {6, 7}, "WD": {1, 2, 3, 4, 5}}
_UNITS = {"TM": "minutes", "TH": "hours", "D": "days", "W": "weeks", "M": "months"}


def outcome(text: str, subject: str, now: datetime, right: list[str]) -> str:
    """Return "right", "asked" or "wrong". A changed subject is wrong too."""
    try:
        schedule, found = parse_reminder(text, now)
    except ScheduleError:
        return "asked"
    if isinstance(schedule, Once):
        fits = any(_is_single(schedule.at, value, now) for value in right)
    else:
        fits = any(_is_repeat(schedule, value, now) for value in right)
    return "right" if fits and found == subject else "wrong"


def _is_single(at: datetime, value: str, now: datetime) -> bool:
    if not (match := _SINGLE.fullmatch(value)):
        return False
    day, first, last = match.groups()
    on_the_day = f"{at:%Y-%m-%d}" == day if day else at - now <= timedelta(days=1)
    return on_the_day and (not first or first <= f"{at:%H:%M}" <= (last or first))


def _is_repeat(schedule: Recurring, value: str, now: datetime) -> bool:
    rings = [ring.astimezone(BERLIN) for ring in islice(firings_after(schedule, now, BERLIN), 12)]
    if period := _PERIOD.fullmatch(value):
        count, unit = float(period[2]), period[1] + period[3]
        if unit in _WEEKDAYS:
            mondays = sorted({ring.toordinal() - ring.weekday() for ring in rings})
            gaps = {later - earlier for earlier, later in pairwise(mondays)}
            return {ring.isoweekday() for ring in rings} == _WEEKDAYS[unit] and gaps == {7 * count}
        count, unit = (12 * count, "M") if unit == "Y" else (count, unit)
        return _are_apart(rings, relativedelta(**{_UNITS[unit]: count}))
    if not (match := _REPEAT.fullmatch(value)):
        return False
    weekday, month, day, hour, minute = match.groups()
    if hour in _HOURS:
        on_time = all(_HOURS[hour][0] <= ring.hour <= _HOURS[hour][1] for ring in rings)
    else:
        on_time = not hour or {f"{ring:%H:%M}" for ring in rings} == {f"{hour}:{minute or '00'}"}
    if weekday:
        wanted = _WEEKDAYS.get(weekday) or {int(weekday)}
        return on_time and {ring.isoweekday() for ring in rings} == wanted
    step = relativedelta(months=1 if month == "XX" else 12) if day else relativedelta(days=1)
    on_the_day = not day or (rings[0].day == int(day) and month in ("XX", f"{rings[0]:%m}"))
    return on_time and on_the_day and _are_apart(rings, step)


def _are_apart(rings: list[datetime], step: relativedelta) -> bool:
    return all(ring == rings[0] + step * number for number, ring in enumerate(rings))


def _subject(first: str, last: str) -> str:
    """Return the words that end one row and begin the other."""
    endings = (first[space.end() :] for space in reversed([*re.finditer(" ", first)]))
    return next(end for end in endings if last == f"{end} {first[: -len(end) - 1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--half", choices=["first", "second"], help="chosen by a phrase's CRC")
    parser.add_argument("--show", choices=["asked", "wrong"], help="list these rows")
    options = parser.parse_args()
    rows = [line.split("\t") for line in options.path.read_text("utf-8").splitlines()[1:]]
    counts: Counter[str] = Counter()
    for pair in zip(rows[::2], rows[1::2], strict=True):
        subject = _subject(pair[0][3], pair[1][3])
        phrase = pair[0][3].removesuffix(subject).strip().lower()
        if options.half not in (None, ("first", "second")[zlib.crc32(phrase.encode()) % 2]):
            continue
        for _language, _kind, said, text, right in pair:
            now = datetime.fromisoformat(said[4:]).replace(tzinfo=BERLIN)
            counts[result := outcome(text, subject, now, right.split(" | "))] += 1
            if result == options.show:
                print(said, text, right, sep="\t")
    shares = (f"{counts[name]} {name}" for name in ("right", "asked", "wrong"))
    print(f"{counts.total()} tries: {', '.join(shares)}")


if __name__ == "__main__":
    main()
