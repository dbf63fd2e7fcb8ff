"""Series with an end, an interval or a zone, as reminders and as routines. It is Friday noon."""

import pytest

from tests.backup.test_backup import back_up, go_back
from tests.features.routines.test_routines import routine

TWICE = "FREQ=DAILY;BYHOUR=8;COUNT=2"
SATURDAY, SUNDAY, MONDAY = (
    "2026-10-24T08:00+02:00",
    "2026-10-25T08:00+01:00",
    "2026-10-26T08:00+01:00",
)


def texts(messages):
    return [message.text for message in messages]


async def use(ivy, model, tool, **arguments):
    model.will_call(tool, **arguments)
    model.will_say("[done]")
    [confirmation] = await ivy.say("please")
    return confirmation


async def listed(ivy, command):
    return "\n".join(texts(await ivy.say(command)))


@pytest.mark.databases
async def test_a_series_rings_its_last_and_that_can_be_snoozed(ivy, model):
    made = await use(ivy, model, "set_reminder", text="Pill", cron=TWICE)
    rule = "every day at 08:00, 2 times, until Sun 25 Oct 2026"
    assert made.text == f"⏰ Reminder set: Pill – {rule}, next on Sat 24 Oct 2026, 08:00"

    assert texts(await ivy.at(SATURDAY)) == ["⏰ Pill"]
    assert "for the last time on Sun 25 Oct 2026, 08:00" in await listed(ivy, "/reminders")
    [last] = await ivy.at(SUNDAY)
    assert "Pill" not in await listed(ivy, "/reminders")

    await ivy.tap(last, "Snooze 1 h")
    await use(ivy, model, "change_reminder", id=1, in_minutes=90)
    assert await ivy.later(minutes=60) == []
    assert texts(await ivy.later(minutes=30)) == ["⏰ Pill"]
    await ivy.tap(made, "Undo")
    assert await ivy.later(days=3) == []
    assert ivy.rows("commitments", state="scheduled") == []


async def test_a_series_that_ended_while_ivy_was_down_rings_once(ivy, model):
    await use(
        ivy, model, "set_reminder", text="Pill", at="tomorrow 8:00", cron="FREQ=DAILY;COUNT=2"
    )

    [late] = await ivy.restart(days=5)

    assert "Pill" in late.text
    assert "25 Oct" in late.text
    assert await ivy.later(days=1) == []


async def test_moving_a_ring_neither_adds_nor_loses_one(ivy, model):
    await use(ivy, model, "set_reminder", text="Pill", cron=TWICE)

    await use(ivy, model, "change_reminder", id=1, at="today 20:00")
    assert texts(await ivy.at("2026-10-23T20:00+02:00")) == ["⏰ Pill"]
    assert await ivy.at(SATURDAY) == []
    moved = await use(ivy, model, "change_reminder", id=1, at="Monday")

    assert moved.text.endswith("for the last time on Mon 26 Oct 2026, 08:00")
    assert [texts(await ivy.at(each)) for each in (SUNDAY, MONDAY)] == [[], ["⏰ Pill"]]
    assert await ivy.later(days=2) == []


async def test_a_new_time_or_end_keeps_the_weeks_of_a_series(ivy, model):
    await use(ivy, model, "set_reminder", text="Bins", at="every other Saturday at 8")
    await ivy.at(SATURDAY)
    await ivy.later(days=2)
    rule = "FREQ=WEEKLY;INTERVAL=2;BYDAY=SA;BYHOUR=7"

    earlier = await use(ivy, model, "change_reminder", id=1, cron=rule)
    [ending] = await ivy.say("/reminders move 1 jeden zweiten Samstag um 10 Uhr, dreimal")
    shifted = await use(ivy, model, "change_reminder", id=1, cron=rule, at="31 October 7:00")

    assert earlier.text.endswith("next on Sat 7 Nov 2026, 07:00")
    assert ending.text.endswith("until Sat 5 Dec 2026, next on Sat 7 Nov 2026, 10:00")
    assert shifted.text.endswith("next on Sat 31 Oct 2026, 07:00")


async def test_undoing_a_cancellation_keeps_the_end(ivy, model):
    await use(ivy, model, "set_reminder", text="Pill", cron=TWICE)
    cancelled = await use(ivy, model, "cancel_reminder", id=1)
    await ivy.at("2026-10-24T12:00+02:00")

    await ivy.tap(cancelled, "Undo")

    assert [texts(await ivy.at(each)) for each in (SUNDAY, MONDAY)] == [["⏰ Pill"], []]


async def test_series_that_a_wrong_clock_ended_come_back(ivy, model):
    model.agent("ivy (routine)").default = "Looked."
    routine(ivy.home, "look", schedule=TWICE)
    await use(ivy, model, "set_reminder", text="Pill", cron=TWICE)
    await ivy.at("2026-11-23T12:00+01:00")

    await ivy.at("2026-10-23T12:10+02:00")

    for moment, count in ((SATURDAY, 1), (SUNDAY, 1), (MONDAY, 0)):
        sent = "\n".join(texts(await ivy.at(moment)))
        assert (sent.count("⏰ Pill"), sent.count("🔁 look")) == (count, count)


async def test_a_series_set_by_a_clock_that_was_ahead_follows_the_right_one(ivy, model):
    await ivy.at("2026-11-20T12:00+01:00")
    await use(
        ivy, model, "set_reminder", text="Bins", cron="FREQ=WEEKLY;INTERVAL=2;BYDAY=SA;BYHOUR=8"
    )
    await use(ivy, model, "set_reminder", text="Pill", cron=TWICE)

    [told] = await ivy.at("2026-10-23T12:10+02:00")

    assert "check their times:" in told.text
    assert ("Pill" in told.text, "Bins" in told.text) == (True, False)
    assert texts(await ivy.at(SATURDAY)) == ["⏰ Bins"]


async def test_a_restore_sets_aside_what_has_ended_since(ivy, model, tmp_path):
    routine(ivy.home, "look", schedule=TWICE)
    await use(ivy, model, "set_reminder", text="Pill", cron=TWICE)
    file = back_up(ivy.home, ivy.clock, tmp_path / "backup.zip")

    sent = texts(await go_back(ivy, file, days=4))
    await ivy.say("/resume")

    assert ["Reminder: Pill" in each for each in sent if "Pill" in each] == [True]
    assert "until Sun 25 Oct 2026, ended" in await listed(ivy, "/routines")
    assert await ivy.later(days=2) == []


async def test_only_a_rule_without_a_zone_follows_the_owner(ivy, model):
    tokyo = "DTSTART;TZID=Asia/Tokyo:20261024T150000 RRULE:FREQ=DAILY"
    await use(ivy, model, "set_reminder", text="Call", cron=tokyo)
    await use(ivy, model, "set_reminder", text="Pill", cron=TWICE)

    await ivy.configure(timezone="America/New_York")

    for day in (24, 25):
        assert texts(await ivy.at(f"2026-10-{day}T15:00+09:00")) == ["⏰ Call"]
        assert texts(await ivy.at(f"2026-10-{day}T08:00-04:00")) == ["⏰ Pill"]


async def test_a_routines_interval_keeps_its_anchor_until_it_names_a_start(ivy, model):
    fortnightly = "every other Saturday at 8"
    model.agent("ivy (routine)").default = "Looked."

    async def next_run(brief="Look.", **fields):
        routine(ivy.home, "look", brief, **fields)
        return (await listed(ivy, "/routines")).partition("next on ")[2][:10]

    assert await next_run(schedule=fortnightly) == "Sat 24 Oct"
    await ivy.at(SATURDAY)
    await ivy.restart(days=2)

    assert await next_run("Look again.", schedule=fortnightly) == "Sat 7 Nov "
    assert await next_run(schedule=fortnightly, mistake="yes") == ""
    assert await next_run(schedule=f"{fortnightly}:30") == "Sat 7 Nov "
    assert await next_run(schedule=f"{fortnightly} starting 31 October") == "Sat 31 Oct"
    assert await next_run(schedule=f"{fortnightly}:30") == "Sat 7 Nov "


async def test_a_routine_that_has_run_out_stays_so(ivy, model):
    model.agent("ivy (routine)").default = "Looked."
    await use(ivy, model, "save_routine", name="look", schedule=TWICE, brief="Look.")
    for moment in (SATURDAY, SUNDAY):
        await ivy.at(moment)

    routine(ivy.home, "look", "Look again.", schedule=TWICE)
    await ivy.restart(days=1)

    assert "2 times, until Sun 25 Oct 2026, ended" in await listed(ivy, "/routines resume look")
    assert await ivy.later(days=2) == []
    assert len(ivy.rows("occurrences")) == 2
