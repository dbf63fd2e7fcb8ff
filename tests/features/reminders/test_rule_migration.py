"""Reminders and routines that the release stored as cron go on as rules."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import MetaData, select

from bot.backup import contents, restoring
from bot.features.reminders import reminders
from bot.scheduler import notation
from bot.scheduler.schedule import Recurring
from bot.startup import open_core
from config import database as databases
from config import tables
from tests.backup.test_released import RELEASED, SOON_AFTER, unpack
from tests.support.repeats import rings

at = datetime.fromisoformat


def test_the_released_home_keeps_each_next_firing_and_its_rhythm(home, clock):
    clock.set(SOON_AFTER)
    with closing(sqlite3.connect(unpack(home.path.parent) / "data/ivy.db")) as plain:
        before = {
            name: plain.execute(f"SELECT id, cron, due_at FROM {name}").fetchall()
            for name in ("commitments", "routines")
        }

    with closing(open_core(home, clock)) as core, core.read() as tx:
        for name, rows in before.items():
            assert any(cron for _id, cron, _due in rows)
            for number, cron, due_at in rows:
                row = tx.get(tables.metadata.tables[name], number)
                assert row.due_at == (due_at and at(f"{due_at}Z"))
                assert bool(row.rule) == bool(cron)
                if cron:
                    expected = rings(notation.from_cron(cron), tx.local())
                    assert rings(Recurring(row.rule), tx.local()) == expected


async def test_a_restore_compares_a_home_that_is_not_migrated_yet(home, clock):
    clock.set(SOON_AFTER)
    unpack(home.path.parent)

    preview = await asyncio.to_thread(restoring.dry_run, home, RELEASED / "backup.zip", clock.now())

    assert "Going back to the backup" in preview
    assert "water the ferns" not in preview


@pytest.mark.databases
def test_a_late_day_gains_the_short_month_and_undo_still_works(settled_home, clock):
    clock.set("2027-02-10T12:00+01:00")
    home, march = settled_home, at("2027-03-30T07:00")
    usual = {"kind": "reminder", "outside": False, "zone": "Europe/Berlin", "state": "scheduled"}
    was = {**usual, "text": "Gym", "cron": "0 7 * * 2", "due_at": "2027-02-16T06:00:00+00:00"}
    stored = [
        {"text": "Rent", "cron": "0 9 30 * *", "due_at": march},
        {"text": "Moved", "cron": "0 9 30 * *", "due_at": march, "moved_from": march},
        {"text": "Gym", "cron": "0 7 * * 5", "due_at": at("2027-02-12T06:00"), "previous": was},
        {"text": "Damaged", "cron": "no schedule", "due_at": march},
    ]
    with databases.connected(home, contents.settings_of(home)) as engine, engine.begin() as old:
        databases.migrate(old, "0013")
        (found := MetaData()).reflect(old, only=["commitments", "marks"])
        seen = '{"seen": "2027-02-09T20:00:00Z"}'
        old.execute(found.tables["marks"].insert().values(name="clock", value=seen))
        for row in stored:
            made = {"key": row["text"], "version": 2, "created_at": at("2027-01-01")}
            old.execute(found.tables["commitments"].insert().values(usual | made | row))

    with closing(open_core(home, clock)) as core, core.write() as tx:
        rent, moved, gym, damaged = tx.rows(select(tables.commitments).order_by("id"))

        assert rent.due_at == at("2027-02-28T09:00+01:00")
        assert moved.due_at == damaged.due_at == march.replace(tzinfo=UTC)
        assert reminders.when(tx, gym) == "every Friday at 07:00, next on Fri 12 Feb 2027, 07:00"
        undone = reminders.when(tx, reminders.undo(tx, gym, 2))
        assert undone == "every Tuesday at 07:00, next on Tue 16 Feb 2027, 07:00"
