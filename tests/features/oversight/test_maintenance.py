"""The maintenance pass. The clock starts on Friday 2026-10-23, 12:00, Berlin."""

import shutil
from types import SimpleNamespace

from bot.agent import runs
from config import tables
from guard import budget
from guard.budget import Usage
from guard.payloads import Kind


def spend(ivy, amount):
    with ivy.core.write() as tx:
        run = tx.get(tables.runs, runs.start(tx, "setup"))
        budget.settle(tx, budget.reserve(tx, run, "model", Usage(1, 1, 0)), Usage(1, 1, amount))
        runs.end(tx, run.id, "tested")


async def two_days(ivy):
    return "\n".join([each.text for _day in "12" for each in await ivy.later(hours=25)])


async def test_spending_and_disk_space_are_each_told_once(ivy, model, monkeypatch):
    await ivy.configure(heartbeat="30")
    spend(ivy, 23.5)
    assert (await two_days(ivy)).count("At this pace the month comes to $") == 1
    spend(ivy, 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=120_000_000))
    await ivy.later(hours=2)
    told = await two_days(ivy)
    assert told.count("used $24.50 of your cap of $30.00") == 1
    assert await two_days(ivy) == ""
    assert sum("only 120 MB left" in each.text for each in ivy.phone.sent) == 2  # Two weeks.
    assert model.requests == []


async def test_a_stuck_outbox_is_told_once(ivy, telegram):
    await ivy.configure(heartbeat="30", quiet_hours="off")
    telegram.fail("sendMessage", 502, times=1000, when=lambda sent: "Jinxed" in sent["text"])
    await ivy.post(Kind.RESULT, "Jinxed")

    assert await ivy.later(hours=5) == []
    [notice] = await ivy.later(hours=2)
    assert "stuck in my outbox on Fri 23 Oct 2026, 12:00" in notice.text
    assert await ivy.later(days=1) == []
