"""Working ahead on the top priority."""

import asyncio

from bot.features.todos import todos
from tests.backup.test_backup import back_up, go_back
from tests.support.team import PASS


def put_first(ivy, text):
    with ivy.core.write() as tx:
        todos.set_priorities(tx, [todos.add(tx, text, source="test", outside=False)])


async def test_a_priority_gets_a_piece_a_day_and_only_a_few(ivy, model):
    scout = model.agent("Scout")
    model.agent("Ada").default = PASS
    put_first(ivy, "Move the office")
    await ivy.configure(heartbeat="30")
    await ivy.later(hours=1)
    assert model.requests == []

    await ivy.configure(own_work="on", own_work_budget="0.2", briefing_evening="19:00")
    scout.will_say("Rents are lowest in Wedding.")
    assert await ivy.later(hours=1) == []
    assert await ivy.later(hours=1) == []
    [task] = ivy.rows("tasks", purpose="own_work")
    assert (task.state, task.budget) == ("passed", 0.2)
    [briefing] = await ivy.at("2026-10-23T19:01:00+02:00")
    assert "Scout has worked ahead on “Move the office”: passed review" in briefing.text
    assert "Rents are lowest in Wedding." in briefing.text

    await ivy.configure(briefing_evening="off")
    await ivy.at("2026-10-24T03:00:00+02:00")
    assert len(scout.requests) == 1
    scout.default = "Movers charge by the hour."
    for day in (24, 25, 26, 27):
        await ivy.at(f"2026-10-{day}T14:00:00+01:00")
    assert len(scout.requests) == 3
    assert "Rents are lowest in Wedding." in scout.prompt()

    put_first(ivy, "Write the speech")
    model.agent("Pix").will_call("ask_owner", question="For whom?")
    assert await ivy.later(hours=1) == []
    [question] = await ivy.at("2026-10-28T12:30:00+01:00")
    assert "For whom?" in question.text
    assert len(ivy.rows("tasks", purpose="own_work")) == 4


async def test_a_restore_does_not_bring_the_days_piece_again(ivy, model, clock, tmp_path):
    scout = model.agent("Scout")
    scout.default, model.agent("Ada").default = "Rents are lowest in Wedding.", PASS
    put_first(ivy, "Move the office")
    file = await asyncio.to_thread(back_up, ivy.home, clock, tmp_path / "backup.zip")
    await ivy.configure(heartbeat="30", own_work="on")
    await ivy.later(hours=1)
    assert len(scout.requests) == 1

    await go_back(ivy, file, minutes=5)
    await ivy.configure(heartbeat="30", own_work="on")
    await ivy.say("/resume")
    await ivy.later(hours=1)
    assert len(scout.requests) == 1
    await ivy.later(days=1)
    assert len(scout.requests) == 2
