"""The maintenance pass. The clock starts on Friday 2026-10-23, 12:00, Berlin."""

import os
import shutil
from types import SimpleNamespace

from bot.agent import runs, transcript
from bot.agent.transcript import Role
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config import tables
from guard import budget
from guard.budget import Usage
from guard.payloads import Kind
from tests.support.clock import pass_days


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


async def test_old_checkpoints_go_and_what_is_relied_on_stays(ivy):
    def ended(tx, key):
        job = jobs.add(tx, key, key.partition(":")[0])
        jobs.end(tx, job, JobState.DONE)
        return job

    with ivy.core.write() as tx:
        for second in range(210):
            ended(tx, f"watch:2026-10-23T10:00:{second}")
        kept = [ended(tx, key) for key in ("inbox:2026-10-23T10:00", "briefing:morning:2026-10-23")]
        run_id = runs.start(tx, "inbox", job_id=kept[0].id)
        data = {"reasoning": {"model": {"reasoning_content": "Hm"}}, "truncated": True}
        transcript.add(tx, run_id, Role.MODEL, "Said", data=data)
        runs.end(tx, run_id, "answered")
    await ivy.say("/watch news.test")
    await ivy.say("/watch predict 1 It rains")
    await ivy.say("/watch remove 1")
    leftover, other = ivy.home.run / ".address.json.123", ivy.home.run / "notes"
    for path in (leftover, other):
        path.touch()
        os.utime(path, (ivy.clock.now().timestamp(),) * 2)
    await ivy.configure(heartbeat="30")

    await pass_days(ivy, 13)
    assert len(ivy.rows("jobs", name="watch")) == 210
    assert leftover.exists()
    await pass_days(ivy, 2)
    assert len(ivy.rows("jobs", name="watch")) == 10
    await ivy.later(minutes=30)

    assert ivy.rows("jobs", name="watch") == ivy.rows("watches") == ivy.rows("predictions") == []
    trail = {row.subject for row in ivy.rows("audit", event="job_done")}
    present = {f"job:{row.id}" for row in ivy.rows("jobs")}
    assert {f"job:{job.id}" for job in kept} <= trail <= present
    assert [row.data for row in ivy.rows("messages", run_id=run_id)] == [{"truncated": True}]
    assert (leftover.exists(), other.exists()) == (False, True)
