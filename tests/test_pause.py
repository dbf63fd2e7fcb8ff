"""One switch stops all background work and outward action, and loses none of it."""

from guard.payloads import Kind
from tests.support.team import closing, will_delegate
from tests.support.waiting import until
from tests.test_drafts import draft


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
