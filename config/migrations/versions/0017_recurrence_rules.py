"""Reminders and routines repeat by iCalendar rules instead of cron expressions."""

import json
import re
from calendar import monthrange
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import op
from cronsim import CronSim, CronSimError

revision = "0017"
down_revision = "0016"

_START = datetime(2001, 1, 1)  # noqa: DTZ001
_WEEK = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")


def upgrade() -> None:
    for name in ("commitments", "routines"):
        op.alter_column(name, "cron", new_column_name="rule")
    op.add_column("routines", sa.Column("readings", sa.JSON, nullable=False, server_default="{}"))

    undo = sa.column("previous", sa.JSON(none_as_null=True))
    commitments = _table("commitments", sa.column("moved_from", sa.DateTime), undo)
    connection, last_run = op.get_bind(), _last_run()

    for table in (commitments, _table("routines")):
        for row in connection.execute(sa.select(table)).mappings().all():
            values: dict[str, object] = {}
            if "cron" in (previous := dict(row.get("previous") or {})):  # What Undo goes back to.
                cron = previous.pop("cron")
                values["previous"] = previous | {"rule": cron and _rule(cron)}
            if cron := row["rule"]:
                values["rule"] = _rule(cron)
                if last_run and row["due_at"] and not row.get("moved_from"):
                    skipped = _month_ends_skipped(cron, ZoneInfo(row["zone"]), last_run)
                    values["due_at"] = min([row["due_at"], *skipped])
            if values:
                connection.execute(table.update().where(table.c.id == row["id"]).values(values))


def _table(name: str, *more: sa.ColumnClause[Any]) -> sa.TableClause:
    plain = sa.column("id", sa.Integer), sa.column("rule", sa.Text), sa.column("zone", sa.Text)
    return sa.table(name, *plain, sa.column("due_at", sa.DateTime), *more)


def _last_run() -> datetime | None:
    """When Ivy last ran, as far as the database tells."""
    connection = op.get_bind()
    audit = sa.table("audit", sa.column("at", sa.DateTime))
    latest = connection.scalar(sa.select(sa.func.max(audit.c.at)))
    times = [latest.replace(tzinfo=UTC)] if latest else []
    mark = connection.scalar(sa.text("SELECT value FROM marks WHERE name = 'clock'"))
    if seen := json.loads(mark or "{}").get("seen"):
        times.append(datetime.fromisoformat(seen))
    return max(times, default=None)


def _month_ends_skipped(cron: str, zone: ZoneInfo, after: datetime) -> Iterator[datetime]:
    """Cron left out a month that lacks its day. Yield that month's last day, in naive UTC."""
    with suppress(CronSimError):
        fields = CronSim(cron, _START)
        if not any(re.fullmatch(r"FREQ=MONTHLY;BYMONTHDAY=[-\d,]+", it) for it in _days(fields)):
            return
        choices = (after.year, after.year + 1), fields.months, fields.hours, fields.minutes
        for year, month, hour, minute in product(*choices):
            at = datetime(year, month, monthrange(year, month)[1], hour, minute, tzinfo=zone)
            if at.day < max(fields.days) and at > after:
                yield at.astimezone(UTC).replace(tzinfo=None)


def _rule(cron: str) -> str:
    try:
        fields = CronSim(cron, _START)
    except CronSimError:
        return cron  # A damaged row must not stop the upgrade. Ivy reports it when it is due.
    times = f"BYHOUR={_joined(fields.hours)};BYMINUTE={_joined(fields.minutes)}"
    if len(fields.months) < 12:
        times += f";BYMONTH={_joined(fields.months)}"
    return "\n".join(["DTSTART:20010101T000000", *(f"RRULE:{it};{times}" for it in _days(fields))])


def _days(fields: CronSim) -> Iterator[str]:
    counted = (each if isinstance(each, tuple) else (each, 0) for each in fields.weekdays)
    weekdays = {f"{max(nth, -1) or ''}{_WEEK[number % 7 - 1]}" for number, nth in counted}
    every_weekday, every_day = weekdays >= {*_WEEK}, fields.days >= {*range(1, 32)}
    if (all if fields.day_and else any)((every_day, every_weekday)):
        yield "FREQ=DAILY"
        return
    if every_day or not fields.day_and:
        yield f"FREQ={'WEEKLY' if weekdays <= {*_WEEK} else 'MONTHLY'};BYDAY={_joined(weekdays)}"
    if every_day:
        return
    narrowed = fields.day_and and not every_weekday
    if numbers := {max(day, -1) for day in fields.days if day != CronSim.LAST_WEEKDAY}:
        stepped = "/" in fields.parts[3] and not narrowed
        rule = f"FREQ={'DAILY' if stepped else 'MONTHLY'};BYMONTHDAY={_joined(numbers)}"
        yield f"{rule};BYDAY={_joined(weekdays)}" if narrowed else rule
    if CronSim.LAST_WEEKDAY not in fields.days:
        return
    if not narrowed:
        positions = _joined(range(-len(fields.hours) * len(fields.minutes), 0))
        yield f"FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS={positions}"
        return
    for days, allowed in (("-1", _WEEK[:5]), ("-2,-3", ("FR",))):
        if names := {each for each in weekdays if each[-2:] in allowed}:
            yield f"FREQ=MONTHLY;BYMONTHDAY={days};BYDAY={_joined(names)}"


def _joined(values: Iterable[int] | Iterable[str]) -> str:
    return ",".join(map(str, sorted(values)))
