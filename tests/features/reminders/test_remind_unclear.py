"""A `/remind` whose time is unclear goes to the model or gets buttons, and is never lost."""

import pytest

from config import tables
from tests.channels.test_whatsapp import code_for

TWO_WAYS = "/remind 01/02 dentist"
UNREAD = "/remind call Quentin tomorrow about the tickets at 5pm"
STALE = "That button no longer applies"


def stored(ivy):
    return [(row.text, f"{row.wall_time:%d %b %H:%M}") for row in ivy.rows("commitments")]


async def test_one_tap_sets_a_reading_and_further_taps_do_nothing(ivy, model):
    [question] = await ivy.say(TWO_WAYS)
    assert "1. dentist – Mon 1 Feb 2027, 09:00\n2. dentist – Sat 2 Jan 2027, 09:00" in question.text
    assert stored(ivy) == []

    [confirmation] = await ivy.tap(question, "Set 2")
    again = [*await ivy.tap(question, "Set 2"), *await ivy.tap(question, "Set 1")]

    assert confirmation.text == "⏰ Reminder set: dentist – Sat 2 Jan 2027, 09:00"
    assert [message.text.startswith(STALE) for message in again] == [True, True]
    assert (stored(ivy), question.buttons, model.requests) == (
        [("dentist", "02 Jan 09:00")],
        [],
        [],
    )


async def test_a_reading_that_has_passed_is_not_set_and_the_others_still_are(ivy):
    await ivy.configure(model=None)
    [question] = await ivy.say("/remind buy milk")
    await ivy.restart(hours=2)

    [refusal] = await ivy.tap(question, "Set 1")
    await ivy.tap(question, "Set 3")

    assert refusal.text.startswith("That time has passed meanwhile.")
    assert stored(ivy) == [("buy milk", "24 Oct 09:00")]


@pytest.mark.usefixtures("whatsapp")
async def test_a_typed_code_stands_in_for_the_button(ivy, twilio):
    twilio.content_api_down = True
    [question] = await ivy.say(TWO_WAYS)
    code = code_for("Set 1", question)

    await ivy.say(code)
    await ivy.say(code)

    assert stored(ivy) == [("dentist", "01 Feb 09:00")]


async def test_forgetting_takes_the_question_and_its_buttons(ivy):
    await ivy.configure(model=None)
    [question] = await ivy.say(UNREAD)
    [card] = await ivy.say("/forget Quentin")
    await ivy.tap(card, card.buttons[0])

    [answer] = await ivy.tap(question, "Set 1")

    assert answer.text.startswith(STALE)
    assert "Quentin" not in str([ivy.rows(name) for name in tables.metadata.tables])


async def test_the_model_gets_unread_words_as_the_owners_from_when_they_were_written(ivy, model):
    model.will_call("set_reminder", text="Call Quentin", at="tomorrow 5pm")
    model.will_say("")
    yesterday = int(ivy.clock.now().timestamp()) - 24 * 3600

    [confirmation] = await ivy.say(UNREAD, date=yesterday)

    assert UNREAD in model.prompt(0)
    assert confirmation.buttons == ["Undo"]
    assert stored(ivy) == [("Call Quentin", "23 Oct 17:00")]
    assert not ivy.rows("commitments")[0].outside


@pytest.mark.parametrize("trouble", ["down", "capped", "idle"])
async def test_buttons_come_if_the_model_sets_nothing(ivy, model, trouble):
    if trouble == "down":
        model.outage = 529
    elif trouble == "capped":
        await ivy.configure(budget_daily_tokens="100")

    *_answer, question = await ivy.say(UNREAD)
    await ivy.tap(question, "Set 1")
    model.outage, asked = None, len(model.requests)
    await ivy.later(minutes=2)

    assert stored(ivy) == [("call Quentin about the tickets", "24 Oct 17:00")]
    assert len(model.requests) == asked


async def test_a_model_that_asks_back_is_not_talked_over(ivy, model):
    model.will_say("When shall I remind you?")
    assert [each.text for each in await ivy.say("/remind buy milk")] == ["When shall I remind you?"]


@pytest.mark.parametrize(
    ("at", "advice"),
    [("01/02", "at=2027-02-01T09:00 (Monday) or at=2027-01-02T09:00"), ("after lunch", "ISO")],
)
async def test_the_model_is_told_what_to_give_instead(ivy, model, at, advice):
    model.will_call("set_reminder", text="Dentist", at=at)
    await ivy.say("Dentist")

    assert advice in model.prompt()
    assert stored(ivy) == []
