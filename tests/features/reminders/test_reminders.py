"""Reminders, from being set to going off. The clock starts on Friday 2026-10-23, 12:00, Berlin."""

import pytest

CORRECTION = "ℹ️ Just now: no reminder or follow-up stored or changed"


def texts(messages):
    return [message.text for message in messages]


async def test_code_confirms_a_reminder_and_delivers_it_without_a_model(ivy, model):
    model.will_call("set_reminder", text="Call *mum*", at="tomorrow 17:00", in_minutes=0, cron="")
    model.will_say("[done]")

    [confirmation] = await ivy.say("remind me")
    model.outage = 503

    assert confirmation.text == "⏰ Reminder set: Call *mum* – Sat 24 Oct 2026, 17:00"
    assert await ivy.at("2026-10-24T16:59+02:00") == []
    [reminder] = await ivy.at("2026-10-24T17:00+02:00")
    assert (reminder.text, reminder.buttons) == (
        "⏰ Call *mum*",
        ["Done", "Snooze 15 min", "Snooze 1 h"],
    )
    assert await ivy.later(days=2) == []
    assert len(model.requests) == 2


async def test_a_weekday_reminder_keeps_its_wall_time_across_the_clock_change(ivy, model):
    model.will_call("set_reminder", text="Stand-up", cron="0 9 * * 1-5")

    confirmation, _reply = await ivy.say("remind me")

    assert confirmation.text.endswith("every weekday at 09:00, next on Mon 26 Oct 2026, 09:00")
    assert await ivy.at("2026-10-26T08:59+01:00") == []
    assert texts(await ivy.at("2026-10-26T09:00+01:00")) == ["⏰ Stand-up"]
    assert texts(await ivy.at("2026-10-27T09:00+01:00")) == ["⏰ Stand-up"]


@pytest.mark.parametrize(
    ("day_before", "moments"),
    [
        ("2026-10-24T12:00Z", ["2026-10-25T00:30Z", "2026-10-25T01:30Z", "2026-10-25T12:00Z"]),
        ("2027-03-27T12:00Z", ["2027-03-28T01:00Z", "2027-03-28T01:30Z", "2027-03-28T12:00Z"]),
    ],
)
async def test_half_past_two_comes_once_on_the_odd_days(ivy, day_before, moments):
    await ivy.at(day_before)
    await ivy.say("/remind every day at 02:30 pill")

    assert [texts(await ivy.at(moment)) for moment in moments] == [["⏰ pill"], [], []]


async def test_tomorrow_said_just_after_midnight_shows_weekday_and_date(ivy):
    await ivy.at("2026-10-24T00:10+02:00")

    [confirmation] = await ivy.say("/remind morgen um 9 Zahnarzt")

    assert confirmation.text == "⏰ Reminder set: Zahnarzt – Sun 25 Oct 2026, 09:00"


async def test_a_time_already_past_is_questioned(ivy, model):
    model.will_call("set_reminder", text="x", at="2026-10-23T09:00")

    [answer] = await ivy.say("/remind today 9:00 stand-up")
    await ivy.say("remind me at nine")

    assert "Fri 23 Oct 2026, 09:00" in answer.text
    assert "Error, nothing was done" in model.prompt()
    assert ivy.rows("commitments") == []


async def test_recurring_times_follow_the_owner_and_single_ones_keep_their_instant(ivy):
    await ivy.say("/remind every day at 9:00 pill")
    await ivy.say("/remind tomorrow 18:00 call")
    await ivy.configure(timezone="America/New_York")

    assert await ivy.at("2026-10-24T08:59-04:00") == []
    assert texts(await ivy.at("2026-10-24T09:00-04:00")) == ["⏰ pill"]
    assert texts(await ivy.at("2026-10-24T18:00+02:00")) == ["⏰ call"]


async def test_a_missed_reminder_comes_once_marked_late(ivy):
    await ivy.say("/remind every day at 9:00 pill")

    [late] = await ivy.restart(days=3)

    assert late.text == "Late: this was due Mon 26 Oct 2026, 09:00.\n\n⏰ pill"
    assert await ivy.restart(minutes=1) == []


async def test_a_countdown_sent_during_downtime_counts_from_when_it_was_sent(ivy, telegram):
    await ivy.stop()
    telegram.write("/remind in 3 hours oven")

    [confirmation] = await ivy.restart(hours=2)

    assert confirmation.text.endswith(("15:00", "14:59"))


async def test_done_and_snooze_each_work_once(ivy):
    await ivy.say("/remind every day at 13:00 stretch")
    [first] = await ivy.at("2026-10-23T13:00+02:00")

    await ivy.tap(first, "Snooze 15 min")
    [stale] = await ivy.tap(first, "Snooze 1 h")
    [second] = await ivy.later(minutes=15)
    await ivy.tap(second, "Done")

    assert stale.text.endswith("I did nothing. Snoozed until Fri 23 Oct 2026, 13:15.")
    assert (second.text, second.buttons) == ("⏰ stretch\n\n✓ Done.", [])
    assert await ivy.later(hours=2) == []
    assert texts(await ivy.at("2026-10-24T13:00+02:00")) == ["⏰ stretch"]


async def test_reminders_are_listed_moved_and_cancelled_without_a_model(ivy):
    await ivy.say("/remind 17:00 bins")
    await ivy.say("/remind 18:00 cat")

    await ivy.say("/reminders move #1 to tomorrow 8:00")
    await ivy.say("/reminders cancel 2")
    [unknown] = await ivy.say("/reminders cancel 99999999999999999999")
    await ivy.say("/erinnerungen verschieb 1 auf Montag")
    [unclear] = await ivy.say("/reminders cancel all")
    [listing] = await ivy.say("/reminders")

    assert unknown.text.startswith("There is no reminder")
    assert unclear.text.startswith("I changed nothing. To change one:")
    assert listing.text.startswith("• #1 bins – Mon 26 Oct 2026, 08:00\n\n")


async def test_undo_takes_back_the_latest_change_only(ivy, model):
    [made] = await ivy.say("/remind tomorrow 17:00 bins")
    model.will_call("change_reminder", id=1, text="recycling", at="18:00")
    changed, _reply = await ivy.say("make that recycling at six")
    assert changed.text == "⏰ Reminder changed: recycling – Sat 24 Oct 2026, 18:00"

    [stale] = await ivy.tap(made, "Undo")
    [undone] = await ivy.tap(changed, "Undo")

    assert stale.text.startswith("That button no longer applies")
    assert undone.text == "Undone. Back to: #1 bins – Sat 24 Oct 2026, 17:00"
    assert texts(await ivy.at("2026-10-24T17:00+02:00")) == ["⏰ bins"]


async def test_undoing_a_new_reminder_cancels_it(ivy):
    [made] = await ivy.say("/remind 17:00 bins")

    await ivy.tap(made, "Undo")

    assert await ivy.later(days=1) == []


async def test_an_empty_promise_gets_one_chance_to_be_backed(ivy, model):
    model.will_say("I'll remind you at five.")
    model.will_call("set_reminder", text="bins", at="17:00")
    model.will_say("I'll remind you at five.")

    replies = await ivy.say("bins at five")

    assert texts(replies) == [
        "⏰ Reminder set: bins – Fri 23 Oct 2026, 17:00",
        "I'll remind you at five.",
    ]


@pytest.mark.parametrize("after_a_failed_call", [False, True])
async def test_a_promise_that_stays_empty_is_corrected(ivy, model, after_a_failed_call):
    if after_a_failed_call:
        model.will_call("set_reminder", text="bins", at="whenever")
    model.default = "Good plan. I'll get back to you."

    [reply] = await ivy.say("look into it")

    assert reply.text == f"{model.default}\n\n{CORRECTION}."
    assert len(model.requests) == 2 + after_a_failed_call


@pytest.mark.parametrize(
    "remark", ["I'll remember that you like tea.", "I'll remind you about the bins at 17:00."]
)
async def test_a_remark_draws_no_correction(ivy, model, remark):
    await ivy.say("/remind 17:00 bins")
    model.will_say(remark)

    assert texts(await ivy.say("and?")) == [remark]
    assert len(model.requests) == 1


async def test_in_german_everything_that_code_says_is_german(ivy):
    await ivy.configure(language="de")

    [confirmation] = await ivy.say("/remind werktags um 9 Uhr Stand-up")
    [reminder] = await ivy.at("2026-10-26T09:00+01:00")

    assert confirmation.text.startswith("⏰ Erinnerung gestellt: Stand-up – ")
    assert confirmation.text.endswith("Mo., 26. Okt. 2026, 09:00")
    assert reminder.buttons == ["Erledigt", "15 Min. später", "1 Std. später"]


@pytest.mark.parametrize("moved_to", ["13:00", "15:00"])
async def test_moving_a_recurring_reminder_moves_its_next_time_only(ivy, moved_to):
    await ivy.say("/remind every day at 14:00 pills")

    [changed] = await ivy.say(f"/reminders move 1 {moved_to}")

    assert changed.text.endswith(f"every day at 14:00, next on Fri 23 Oct 2026, {moved_to}")
    hours = {f"{hour}:00": await ivy.at(f"2026-10-23T{hour}:00+02:00") for hour in (13, 14, 15)}
    assert [hour for hour, sent in hours.items() if sent] == [moved_to]
    assert texts(await ivy.at("2026-10-24T14:00+02:00")) == ["⏰ pills"]


@pytest.mark.parametrize(
    ("asked_at", "words", "rings"),
    [
        ("23T14:05", "in 20 minutes", ["23T14:25", "24T14:00"]),
        ("23T14:05", "15:00", ["23T15:00", "24T14:00"]),
        ("23T20:00", "today 23:00", ["23T23:00", "24T14:00"]),
        ("23T14:05", "13:00", ["24T13:00"]),
        ("23T20:00", "23:00", ["24T23:00"]),
    ],
)
async def test_putting_off_what_has_rung_costs_no_later_ring(ivy, asked_at, words, rings):
    await ivy.say("/remind every day at 14:00 pills")
    await ivy.at("2026-10-23T14:00+02:00")
    await ivy.at(f"2026-10-{asked_at}+02:00")

    await ivy.say(f"/reminders move 1 {words}")

    moments = sorted({*rings, "24T14:00"})
    assert [each for each in moments if await ivy.at(f"2026-10-{each}:30+02:00")] == rings


async def test_a_morning_reminder_put_off_until_the_night_rings_next_morning_too(ivy, model):
    await ivy.say("/remind every day at 8:00 pills")
    await ivy.at("2026-10-24T08:00+02:00")
    model.will_call("change_reminder", id=1, at="21:00")

    await ivy.say("not now, at nine tonight")

    assert texts(await ivy.at("2026-10-24T21:00+02:00")) == ["⏰ pills"]
    assert texts(await ivy.at("2026-10-25T08:00+01:00")) == ["⏰ pills"]


@pytest.mark.parametrize(
    "story",
    [
        # What the owner moves at a time, or "ring" or "quiet". It rings daily at 14:00.
        "23T12:01 12:30; 23T12:30 ring; 23T12:31 12:50; 23T12:50 ring; 23T14:00 quiet",
        "23T14:00 ring; 23T14:02 tomorrow 9:00; 23T14:03 14:20; 23T14:20 ring; 24T09:00 ring",
        "23T17:00 ring; 23T17:05 18:00; 23T18:00 ring; 24T14:00 ring",
        "23T14:00 ring; 23T14:02 15:00; 23T14:03 16:00; 23T15:00 quiet; 23T16:00 ring",
        "23T14:00 ring; 23T14:02 30.10.2026; 23T14:03 tomorrow; 24T14:00 ring; 25T15:00 ring",
        "23T14:00 ring; 23T14:05 16:00; 23T15:30 17:00; 23T16:00 quiet; 23T17:00 ring",
        "23T14:00 ring; 23T14:05 16:00; 23T16:00 ring; 23T16:02 17:00; 23T17:00 ring",
        "23T14:00 ring; 23T14:05 21:00; 23T16:00 tomorrow; 23T21:00 ring; 24T14:00 ring",
    ],
)
async def test_moves_of_a_series_neither_lose_nor_double_a_ring(ivy, story):
    await ivy.say("/remind every day at 14:00 pills")
    for step in story.split("; "):
        moment, what = step.split(" ", 1)
        sent = await ivy.at(f"2026-10-{moment}+02:00")
        assert len(sent) == (what == "ring"), step
        if what not in ("ring", "quiet"):
            await ivy.say(f"/reminders move 1 {what}")


@pytest.mark.parametrize("snoozed", [False, True])
async def test_a_day_alone_keeps_the_time_of_the_ring_that_was(ivy, model, snoozed):
    model.will_call("set_reminder", text="pills", cron="0 8,20 * * *")
    await ivy.say("remind me of my pills at eight and at twenty")
    await ivy.at("2026-10-23T20:00+02:00")
    [ring] = await ivy.at("2026-10-24T08:00+02:00")
    if snoozed:
        await ivy.tap(ring, "Snooze 15 min")

    [changed] = await ivy.say("/reminders move 1 tomorrow")

    assert changed.text.endswith("Sun 25 Oct 2026, 08:00")


async def test_a_cancelled_snooze_that_is_set_again_shows_under_its_ring(ivy):
    await ivy.say("/remind 14:00 pills")
    [ring] = await ivy.at("2026-10-23T14:00+02:00")
    await ivy.tap(ring, "Snooze 15 min")
    await ivy.say("/reminders cancel 2")

    await ivy.say("/reminders move 2 18:00")

    assert ring.text.endswith("Snoozed until Fri 23 Oct 2026, 18:00.")


async def test_a_ring_that_is_ticked_off_stays_so_when_the_next_is_moved(ivy):
    await ivy.say("/remind every friday at 14:00 bins")
    [ring] = await ivy.at("2026-10-23T14:00+02:00")
    await ivy.tap(ring, "Done")
    await ivy.at("2026-10-25T12:00+01:00")

    [changed] = await ivy.say("/reminders move 1 monday")

    assert changed.text.endswith("next on Mon 26 Oct 2026, 14:00")
    assert [row.state for row in ivy.rows("firings")] == ["done"]


@pytest.mark.parametrize("when", ["14:00", "every day at 14:00"])
async def test_a_snooze_is_moved_and_cancelled_by_its_reminders_number(ivy, when):
    await ivy.say(f"/remind {when} pills")
    [ring] = await ivy.at("2026-10-23T14:00+02:00")
    await ivy.tap(ring, "Snooze 15 min")

    await ivy.say("/reminders move 1 16:00")
    assert ring.text.endswith("Snoozed until Fri 23 Oct 2026, 16:00.")
    assert await ivy.at("2026-10-23T15:00+02:00") == []
    cancelled = await ivy.say("/reminders cancel 1")

    assert cancelled[0].text == "Reminder cancelled: pills – Fri 23 Oct 2026, 16:00"
    assert ring.text.endswith("Snooze cancelled.")
    assert await ivy.later(days=2) == []


async def test_undoing_a_snooze_opens_the_ring_again(ivy, model):
    await ivy.say("/remind every day at 14:00 pills")
    [ring] = await ivy.at("2026-10-23T14:00+02:00")
    model.will_call("change_reminder", id=1, text="vitamins", at="16:00")
    snoozed, _reply = await ivy.say("make that vitamins at four")

    [undone] = await ivy.tap(snoozed, "Undo")

    assert undone.text == "Undone. vitamins is not snoozed."
    assert (ring.text, ring.buttons) == ("⏰ pills", ["Done", "Snooze 15 min", "Snooze 1 h"])
    await ivy.tap(ring, "Snooze 1 h")
    assert texts(await ivy.later(hours=1)) == ["⏰ pills"]
    assert await ivy.at("2026-10-23T16:00+02:00") == []


async def test_undoing_the_move_of_a_snooze_that_has_rung_opens_nothing(ivy):
    await ivy.say("/remind 14:00 pills")
    [first] = await ivy.at("2026-10-23T14:00+02:00")
    await ivy.tap(first, "Snooze 15 min")
    [second] = await ivy.later(minutes=15)
    await ivy.tap(second, "Done")
    [moved] = await ivy.say("/reminders move 2 18:00")

    await ivy.tap(moved, "Undo")

    assert [row.state for row in ivy.rows("firings")] == ["snoozed", "done"]


async def test_an_hourly_ring_put_off_for_long_leaves_the_next(ivy):
    await ivy.say("/remind every hour drink")
    await ivy.at("2026-10-23T13:00+02:00")

    await ivy.say("/reminders move 1 13:45")

    assert [row.state for row in ivy.rows("firings")] == ["snoozed"]
    for time in ("13:45", "14:00"):
        assert texts(await ivy.at(f"2026-10-23T{time}+02:00")) == ["⏰ drink"]


async def test_a_moved_ring_follows_the_owner_and_comes_once(ivy):
    await ivy.say("/remind every day at 14:00 pills")
    await ivy.say("/reminders move 1 13:00")
    await ivy.configure(timezone="America/New_York")

    assert texts(await ivy.at("2026-10-23T13:00-04:00")) == ["⏰ pills"]
    assert await ivy.at("2026-10-23T14:00-04:00") == []


async def test_tomorrow_counts_from_when_the_owner_said_it(ivy, model, telegram):
    await ivy.at("2026-10-23T23:00+02:00")
    await ivy.stop()
    model.will_call("set_reminder", text="bins", at="tomorrow 10:00")
    telegram.write("bins tomorrow at 10")

    confirmation, _reply = await ivy.restart(hours=8)

    assert confirmation.text.endswith("Sat 24 Oct 2026, 10:00")


async def test_one_stored_reminder_backs_no_other_promise(ivy, model):
    model.will_call("set_reminder", text="tea", at="17:00")
    model.default = "I'll remind you of your cuppa. I'll remind you on Monday about the tax."

    _confirmation, reply = await ivy.say("tea and tax")

    assert reply.text.startswith(f"{model.default}\n\n{CORRECTION}, apart from")


async def test_a_plain_request_that_the_model_ignores_is_owned_up_to(ivy, model):
    parroted = "[You sent the owner this, Fri 2026-10-23 11:00]\n<now>\nFriday\n</now>\n"
    model.default = f"{parroted}Mum, tomorrow, five."

    [reply] = await ivy.say("Remind me tomorrow at 5pm to call mum")

    assert reply.text.startswith(f"Mum, tomorrow, five.\n\n{CORRECTION}")
    [made] = await ivy.say(reply.text.splitlines()[-1])
    assert made.text == "⏰ Reminder set: call mum – Sat 24 Oct 2026, 17:00"


@pytest.mark.parametrize("closing", ["[done]", "[Done].", "**[done]**"])
async def test_an_answer_given_beside_a_tool_call_reaches_the_owner(ivy, model, closing):
    model.will_say("Take the 14:05 train. I'll remind you at 13:30.")
    model.will_call("set_reminder", text="train", at="13:30")
    model.will_say(closing)

    _confirmation, reply = await ivy.say("which train?")

    assert reply.text == "Take the 14:05 train. I'll remind you at 13:30."


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("tomorrow 15 dentist", "I could not make out the time in “15”."),
        ("morgen um 6:30 Uhr aufstehen", "⏰ Reminder set: aufstehen – Sat 24 Oct 2026, 06:30"),
        ("__init__", "I could not make out the time in “__init__”."),
        ("", "Set a reminder: /remind tomorrow"),
    ],
)
async def test_a_doubtful_time_is_not_guessed(ivy, typed, answer):
    await ivy.configure(model=None)
    [reply] = await ivy.say(f"/remind {typed}")

    assert reply.text.startswith(answer)
