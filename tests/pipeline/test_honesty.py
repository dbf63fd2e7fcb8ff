"""An answer that claims more than is stored keeps its words, and gets one true line under it."""

import pytest

from tests.support.waiting import until

NO_REMINDER = "ℹ️ Just now: no reminder or follow-up stored or changed."
FRIDAY = "I'll get back to you on Friday."
LUNCH = {"to": "ines@example.com", "subject": "Lunch", "body": "Noon?"}


def texts(messages):
    return [message.text for message in messages]


def will_say_beside(model, text, *calls):
    model.will_call_all(*calls)
    model._script[-1].text = text


async def test_a_translation_that_was_asked_for_arrives_as_it_is(ivy, model):
    model.will_say(FRIDAY)

    assert texts(await ivy.say("Übersetze: Ich melde mich am Freitag.")) == [FRIDAY]
    assert len(model.requests) == 1


@pytest.mark.parametrize("second", ["[done]", FRIDAY.replace(".", "!"), "I cannot do that.", None])
async def test_a_wrong_guess_takes_no_words_away_and_teaches_nothing(ivy, model, second):
    model.will_say(FRIDAY)
    model.will_say(second) if second else model.will_fail(401)

    [reply] = await ivy.say("„Ich melde mich am Freitag“ for my colleague in Leeds")
    await ivy.later(hours=2)

    assert reply.text.startswith(f"{FRIDAY}\n\n")
    assert reply.text.endswith(NO_REMINDER)
    assert reply.text.count("Friday") == 1
    assert ivy.rows("memories", kind="antipattern") == []


async def test_each_kind_of_empty_claim_gets_its_line(ivy, model):
    for claim, fact in {
        "I've put that in your calendar.": "nothing changed in your calendar",
        "Ich habe Milch auf deine Einkaufsliste gesetzt.": "no to-do stored or changed",
        "I've saved that to memory.": "nothing changed in my memory",
        "Die Mail wurde verschickt.": "no mail sent",
        "I've booked the table.": "nothing booked, bought or published",
    }.items():
        model.default = claim
        assert texts(await ivy.say("See to it")) == [f"{claim}\n\nℹ️ Just now: {fact}."]


async def test_a_card_that_waits_backs_no_claim_even_after_an_earlier_mail(ivy, model, mail):
    model.will_call("draft_email", **LUNCH)
    model.will_say("[done]")
    await ivy.tap((await ivy.say("Ask Ines about lunch"))[0], "Send")
    again = LUNCH | {"body": "Or at one?"}
    model.will_call_all(("draft_email", again), ("add_todo", {"text": "lunch"}))
    model.will_say("I've sent it to Ines.")

    _card, _todo, reply = await ivy.say("Offer her one o'clock too")

    assert reply.text == (
        "I've sent it to Ines.\n\nℹ️ Just now: no mail sent. A card still waits for your tap."
    )
    assert len(model.requests) == 4


async def test_true_remarks_on_what_exists_get_no_line_and_no_second_call(ivy, model):
    await ivy.say("/remind 17:00 call the dentist")
    await ivy.say("/remind every monday 8:00 timesheet")
    model.will_call_all(("add_todo", {"text": "milk"}), ("set_urgency_rule", {"sender": "Weber"}))
    await ivy.say("Note milk, and Weber is urgent")
    for asked, remark in (
        ("And?", "Don't worry, I'll remind you at five."),
        ("And?", "Your reminder is still set."),
        ("And?", "I'll remind you about the dentist on Friday at 5pm."),
        ("And?", "I'll remind you about the timesheet every Monday at 8."),
        ("And?", "I'll let you know when Weber writes."),
        ("Is Weber still urgent?", "Yes, I'll alert you as soon as anything comes."),
        ("Did you note it?", "Yes, I've added it to your to-dos."),
        ("Und?", "Ich erinnere dich um 17 Uhr."),
    ):
        model.will_say(remark)
        calls = len(model.requests)
        assert (texts(await ivy.say(asked)), len(model.requests)) == ([remark], calls + 1)


async def test_an_existing_reminder_backs_no_other_claim(ivy, model):
    await ivy.say("/remind 17:00 call the dentist")
    for claim in (
        "I'll remind you at 5am.",
        "I'll remind you at five to call mum.",
        "I'll remind you about the dentist at 17:30.",
        "I'll remind you about the dentist on Monday.",
        "I'll remind you in 20 minutes.",
        "I've cancelled the dentist reminder.",
        "I'll get back to you.",
        "Ich erinnere dich um halb fünf.",
    ):
        model.default = claim
        assert texts(await ivy.say("See to it")) == [f"{claim}\n\n{NO_REMINDER}"]


async def test_an_answer_beside_a_call_is_neither_lost_nor_doubled(ivy, model):
    answer = "Take the 14:05 train."
    will_say_beside(model, answer, ("add_todo", {"text": "ticket"}), ("recall", {"query": "train"}))
    model.will_say("[done]")
    assert texts(await ivy.say("Which train?"))[1:] == [answer]

    will_say_beside(model, answer, ("add_todo", {"text": "seat"}))
    model.will_say(f"{answer} It is direct.")
    assert texts(await ivy.say("Which train?"))[1:] == [f"{answer} It is direct."]

    will_say_beside(model, "Noted for noon.", ("set_reminder", {"text": "go", "at": "whenever"}))
    model.will_call("set_reminder", text="go", at="13:30")
    model.will_say(answer)
    assert texts(await ivy.say("Which train?"))[1:] == [answer]


async def test_a_broken_off_turn_lists_its_changes_briefly_and_denies_none(ivy, model):
    model.will_call_all(*(("add_todo", {"text": f"job {number}"}) for number in range(8)))
    model.will_fail(401)
    *_noted, ending = await ivy.say("Note eight jobs")
    assert ending.text.count("To-do noted") == 5
    assert ending.text.endswith("3 changes or cards that have their own messages")

    gate = model.will_wait()
    ivy.phone.write("And now think")
    await until(lambda: gate.reached)
    assert texts(await ivy.say("/stop")) == ["Stopped."]
