"""Seeded, realistic use, in rows as the product writes them. Start at `fill`."""

from datetime import UTC, datetime, time, timedelta

from benchmarks.history import background, chat, rows
from benchmarks.history.book import Book
from benchmarks.history.copies import Stretch
from bot.agent import conversation
from bot.features.briefings.timetable import BRIEFED_UNTIL
from bot.features.oversight import failures, patterns
from bot.memory import ratings
from bot.memory.upkeep import timing
from config.core import Core

_CONVERSATIONS_A_DAY = 14
_MONTH = 30
_LONGEST_SCENE = timedelta(minutes=50)


def fill(core: Core, days: int) -> None:
    """Store `days` of use, today included, so that a starting Ivy has nothing to catch up on.

    Call it once for a database. Beyond a year, raise IVY_RETENTION_DAYS, or Ivy prunes the rest.
    From three months on, all but the last are copies of one, and the database has to be SQLite.
    """
    with core.write() as tx, tx.as_owner():
        book = Book(tx)
        if (months := days // _MONTH - 1) > 1:
            days = _repeat_a_month(book, days, months)
        _play(book, days, days)
        book.plan(tx.now - _LONGEST_SCENE, chat.leave_things_open(book))
        book.play(until=tx.now)
        book.close()

        while failures.has_work(tx):
            failures.carry_out(tx)
        for finding in list(patterns.new(tx)):
            patterns.use_up(tx, finding)
        tx.set_mark(BRIEFED_UNTIL, tx.now.isoformat())
        tx.set_mark("faded_listed_at", tx.now.isoformat())
        tx.set_mark("indexed_up_to", str(book.last_id["messages"]))
        timing.note_seen(tx, timing.newest(tx))
        ratings.measure_weekly(tx)
        conversation.restart(tx)


def _repeat_a_month(book: Book, days: int, months: int) -> int:
    """Returns the days that are left."""
    _play_out(book, days, 1)  # The owner gives their rules on the first day, and only once.
    month = Stretch(book)
    _play_out(book, days - 1, _MONTH)
    month.repeat(months - 1, days_apart=_MONTH)
    return days - 1 - months * _MONTH


def _play_out(book: Book, days_back: int, days: int) -> None:
    _play(book, days_back, days)
    book.finish_scenes()
    while book.held:
        rows.settle(book, book.held.pop())


def _play(book: Book, days_back: int, days: int) -> None:
    tx = book.tx
    last_start = tx.now - _LONGEST_SCENE
    for number in range(days):
        day = tx.local().date() - timedelta(days=days_back - 1 - number)
        midnight = datetime.combine(day, time(), tx.settings.timezone).astimezone(UTC)
        hours = (book.chance.uniform(7.6, 21) for _each in range(_CONVERSATIONS_A_DAY))
        talks = [(hour, chat.conversation(book)) for hour in hours]
        for hour, scene in [*talks, *background.of_a_day(book)]:
            if (at := midnight + timedelta(hours=hour)) < last_start:
                book.plan(at, scene)
        book.play(until=min(last_start, midnight + timedelta(days=1)))
