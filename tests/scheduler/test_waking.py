"""Loops sleep while there is nothing to do, and wake by themselves when there is."""

import asyncio
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import event

from bot.startup import attach_core
from config import env_file, tables
from guard import audit, outbox, timekeeping
from guard.payloads import Kind, Message
from tests.support import idle
from tests.support.caldav import vcalendar, vevent
from tests.support.idle import pass_seconds
from tests.support.waiting import until


@pytest.fixture
async def wakes(core, clock):
    """The alarms of a loop that names no table, from a moment at which all is quiet."""
    woken = []

    async def loop():
        async for alarm in core.watch():
            alarm.set_next_minute()
            woken.append(alarm)

    task = asyncio.create_task(loop())
    await pass_seconds(clock, 5)
    woken.clear()
    yield woken
    task.cancel()


async def test_an_idle_ivy_runs_at_most_two_statements_a_second(ivy, mail):
    ivy.home.write("mine.ics", vcalendar(vevent("Lunch", "20261026T1200", "20261026T1300")))
    defaults = ("briefing_morning", "briefing_evening", "heartbeat", "backup_time", "learning")
    await ivy.configure(**dict.fromkeys(defaults), ics_urls="mine.ics")
    await ivy.say("/remind tomorrow 9:00 tablets")

    executed = await idle.statements(ivy, seconds=1800)

    assert len(ivy.rows("jobs", name="inbox", state="done")) == 2
    assert "PRAGMA data_version" in executed
    assert len(executed) <= 2 * 1800


@pytest.mark.databases
async def test_a_loop_can_wake_once_a_minute(wakes, clock):
    await pass_seconds(clock, 180)

    assert len(wakes) == 3


@pytest.mark.databases
async def test_a_commit_wakes_a_loop_that_names_no_table_on_the_next_tick(wakes, core, clock):
    with core.write() as tx:
        tx.set_mark("anything", "new")

    await pass_seconds(clock, 1)

    assert len(wakes) == 1


@pytest.mark.databases
async def test_a_commit_of_another_process_wakes_a_loop_on_the_next_tick(wakes, core, clock):
    with closing(attach_core(core.home, clock)) as other, other.write() as tx:
        tx.set_mark("anything", "new")

    await pass_seconds(clock, 1)

    assert len(wakes) == 1


@pytest.mark.databases
async def test_a_quiet_write_wakes_nobody_and_hides_no_other_commit(wakes, core, clock):
    with core.write(quietly=True) as tx:
        tx.set_mark("quiet", "1")
    await pass_seconds(clock, 3)
    assert wakes == []

    with closing(attach_core(core.home, clock)) as other, other.write() as tx:
        tx.set_mark("anything", "new")
    with core.write(quietly=True) as tx:
        tx.set_mark("quiet", "2")
    await pass_seconds(clock, 1)

    assert len(wakes) == 1


@pytest.mark.databases
@pytest.mark.parametrize("marks", [[], ["quiet"]])
async def test_a_commit_just_after_a_quiet_write_is_not_hidden(wakes, core, clock, marks):
    with closing(attach_core(core.home, clock)) as other:

        def commit_elsewhere(*_connection):
            with other.write() as tx:
                tx.set_mark("anything", "new")

        with core.write(quietly=True) as tx:
            for name in marks:
                tx.set_mark(name, "1")
            event.listen(core.engine, "checkin", commit_elsewhere, once=True)
    await pass_seconds(clock, 1)

    assert len(wakes) == 1


async def test_what_every_turn_writes_wakes_only_loops_that_name_it_or_nothing(wakes, core, clock):
    woken = []

    async def loop():
        async for alarm in core.watch(tables.jobs):
            woken.append(alarm)

    task = asyncio.create_task(loop())
    await pass_seconds(clock, 1)
    with core.write() as tx:
        audit.record(tx, "guard", "delivered", "outbox:1")
    await pass_seconds(clock, 1)
    assert (len(woken), len(wakes)) == (1, 1)

    with core.write() as tx:
        tx.set_mark("anything", "new")
    await pass_seconds(clock, 1)
    assert len(woken) == 2
    task.cancel()


async def test_new_settings_and_a_clock_set_back_wake_a_loop(wakes, core, clock):
    env_file.update(core.home, {"IVY_TIMEZONE": "Asia/Tokyo"})
    core.reload_settings()
    await pass_seconds(clock, 1)
    assert len(wakes) == 1

    clock.advance(hours=-1)
    await pass_seconds(clock, 1)
    assert len(wakes) == 2


@pytest.mark.databases
async def test_what_another_process_posts_is_sent_within_the_minute(ivy, telegram):
    await ivy.at("2026-10-23T15:00:01+02:00")
    await pass_seconds(ivy.clock, 5)

    with closing(attach_core(ivy.home, ivy.clock)) as other, other.write() as tx:
        outbox.post(tx, "from:elsewhere", Kind.REPLY, Message(text="Hello"))

    await until(lambda: "Hello" in telegram.texts, timeout=30)


async def test_a_reminder_rings_at_its_second(ivy):
    await ivy.at("2026-10-23T15:00:20+02:00")
    await ivy.say("/remind in 2 minutes tea")
    [reminder] = ivy.rows("commitments")
    assert reminder.due_at.second
    await ivy.at(reminder.due_at - timedelta(seconds=10))
    await pass_seconds(ivy.clock, 2)

    ivy.clock.set(reminder.due_at)
    await pass_seconds(ivy.clock, 1)

    assert ivy.rows("firings")


async def test_minutes_that_pass_asleep_are_not_taken_for_a_clock_jump(ivy):
    await ivy.at("2026-10-23T15:00:20+02:00")
    before = timekeeping_record(ivy)

    await pass_seconds(ivy.clock, 301)

    after = timekeeping_record(ivy)
    assert after.seen > before.seen
    assert len(after.gaps) == len(before.gaps)


def timekeeping_record(ivy):
    with ivy.core.read() as tx:
        return timekeeping.load(tx)
