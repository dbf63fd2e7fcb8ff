"""One switch stops all background work and outward action, and loses none of it."""

from guard.gate import Gate
from guard.payloads import Kind
from tests.features.mail.test_drafts import draft
from tests.support.caldav import Radicale
from tests.support.clock import pass_days
from tests.support.mail import letter
from tests.support.team import PASS, closing, will_delegate
from tests.support.waiting import until


async def test_a_tapped_mail_waits_for_the_end_of_the_pause_or_is_asked_again(ivy, model, mail):
    first, second = await draft(ivy, model), await draft(ivy, model, subject="Dinner")
    await ivy.say("/pause")

    [told] = await ivy.tap(first, "Send")
    await ivy.restart(minutes=61)
    assert told.text.startswith("⏸ I am paused")
    await ivy.tap(second, "Send")
    assert mail.sent == []
    assert "paused since" in (await ivy.say("/status"))[0].text

    await ivy.say("/resume")
    assert [each["Subject"] for each in mail.sent] == ["Dinner"]
    [again] = await ivy.say("/approvals")
    assert "Lunch" in again.text


async def test_resuming_while_a_mail_is_being_held_releases_it(ivy, model, mail, monkeypatch):
    card = await draft(ivy, model)
    await ivy.say("/pause")
    judge = Gate.admit

    async def resume_meanwhile(gate, row, held, begin):
        if held:
            ivy.telegram.write("/resume")
            await until(lambda: ivy.rows("audit", event="resumed"))
        return await judge(gate, row, held, begin)

    monkeypatch.setattr(Gate, "admit", resume_meanwhile)
    ivy.telegram.tap(card, "Send")

    await until(lambda: mail.sent)


async def test_a_mail_that_was_cut_off_is_in_doubt_though_paused(ivy, model, mail, telegram):
    card = await draft(ivy, model)
    mail.hang_after_data = True
    telegram.tap(card, "Send")
    await until(lambda: mail.sent)
    telegram.write("/pause")
    await until(lambda: "⏸" in telegram.texts[-1])

    await ivy.stop()
    await mail.stop_smtp()
    again, *_ = await ivy.restart(minutes=61)

    assert "may have gone out already" in again.text


async def test_a_running_task_halts_and_later_goes_on(ivy, model, telegram):
    pix = will_delegate(model)
    thinking = pix.will_wait()
    pix.will_say("Eighty degrees.")
    telegram.write("Have a note on tea written")
    await until(lambda: thinking.reached)

    await ivy.say("/pause")
    await until(lambda: thinking.abandoned)
    assert await ivy.later(minutes=5) == []
    assert len(pix.requests) == 1

    assert "Eighty degrees." in closing(await ivy.say("/resume")).text


async def test_a_paused_ivy_answers_and_reminds_and_says_that_a_briefing_waits(ivy, model):
    await ivy.configure(briefing_evening="19:00")
    await ivy.say("/remind 18:00 tablets")
    await ivy.say("/pause")
    model.will_say("Still here.")

    assert [each.text for each in await ivy.say("Are you there?")] == ["Still here."]
    assert "You are paused" in model.prompt()
    assert await ivy.post(Kind.UNPROMPTED, "Urgent news", urgent=True) == []
    assert [each.text for each in await ivy.at("2026-10-23T18:00+02:00")] == ["⏰ tablets"]
    [waiting] = await ivy.at("2026-10-23T19:00+02:00")
    assert "/resume" in waiting.text
    assert await ivy.later(minutes=10) == []
    assert len(model.requests) == 1

    released = "\n".join(each.text for each in await ivy.say("/resume"))
    assert "Urgent news" in released
    assert "Evening briefing" in released


async def test_a_tap_that_outlasts_the_pause_is_asked_for_only_at_its_end(ivy, model, mail):
    card = await draft(ivy, model)
    await ivy.say("/pause")
    await ivy.tap(card, "Send")

    assert await ivy.at("2026-10-24T03:00+02:00") == []

    assert any("Do you still want it?" in each.text for each in await ivy.say("/resume"))
    assert mail.sent == []


async def ask_for_an_event_in_a_pause(ivy, model, calendar):
    await ivy.configure(**calendar.settings)
    await ivy.say("/pause")
    model.will_call("create_event", title="Dentist", start="monday 15:00")
    model.will_say("[done]")
    [told] = await ivy.say("Dentist on Monday at three")
    assert told.text == "⏸ I am paused, so this change waits for /resume."


async def test_a_calendar_change_waits_out_an_overnight_pause(ivy, model):
    async with Radicale() as calendar:
        await ask_for_an_event_in_a_pause(ivy, model, calendar)

        assert await ivy.at("2026-10-24T08:00+02:00") == []
        assert calendar.stored() == []

        assert any("Added Dentist" in each.text for each in await ivy.say("/resume"))
        assert len(calendar.stored()) == 1


async def test_an_undo_waits_out_a_pause(ivy, model, mail):
    model.will_call("change_mail", ids=[mail.deliver(letter())], action="archive")
    archived, *_answer = await ivy.say("Archive that")
    await ivy.say("/pause")
    await ivy.tap(archived, "Undo")
    assert await ivy.later(hours=5) == []

    await ivy.say("/resume")

    assert len(mail.inbox()) == 1


async def test_pausing_at_night_releases_nothing_that_quiet_hours_hold(ivy):
    await ivy.at("2026-10-23T23:00+02:00")
    assert await ivy.post(Kind.RESULT, "The report") == []

    [paused] = await ivy.say("/pause")

    assert paused.text.startswith("⏸ Paused")
    assert [each.text for each in await ivy.at("2026-10-24T07:00+02:00")] == ["The report"]


async def test_a_pause_does_not_count_towards_the_week_of_a_card(ivy, model, mail):
    card = await draft(ivy, model)
    await ivy.say("/pause")
    await pass_days(ivy, 8)
    await ivy.say("/resume")

    await ivy.tap(card, "Send")

    assert len(mail.sent) == 1


async def test_night_work_that_a_pause_halted_goes_on_in_the_morning(ivy, model):
    model.agent("Ada").default = PASS
    await ivy.say("/tonight pix: a note on tea")
    thinking = model.agent("Pix").will_wait()
    model.agent("Pix").will_say("Eighty degrees.")
    ivy.clock.set("2026-10-23T23:01+02:00")
    await until(lambda: thinking.reached)
    await ivy.say("/pause")
    await until(lambda: thinking.abandoned)
    await ivy.at("2026-10-24T09:00+02:00")

    await ivy.say("/resume")

    assert [task.state for task in ivy.rows("tasks")] == ["passed"]


async def test_a_change_and_its_undo_that_miss_their_hour_are_offered_again(ivy, model):
    async with Radicale() as calendar:
        await ask_for_an_event_in_a_pause(ivy, model, calendar)
        await calendar.stop()
        await ivy.say("/resume")
        [missed] = await ivy.later(minutes=61)
        assert "This did not happen" in missed.text
        await calendar.start()

        [added] = await ivy.tap(missed, "Try again")
        assert len(calendar.stored()) == 1

        await calendar.stop()
        await ivy.tap(added, "Undo")
        [missed] = await ivy.later(minutes=61)
        await calendar.start()
        await ivy.tap(missed, "Try again")
        assert calendar.stored() == []
        assert added.text.endswith("Undone.")
