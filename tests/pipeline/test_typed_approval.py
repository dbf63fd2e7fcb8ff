"""A typed approval shows the card again, costs no model call, and approves nothing."""

import pytest

from tests.features.mail.test_drafts import draft
from tests.support.web import WebClient

ONLY_A_TAP = "Only your tap on “Send” does that."
LUNCH = {"to": "ines@example.com", "subject": "Lunch", "body": "Noon?"}


async def reaches_model(ivy, model, text, **fields):
    calls = len(model.requests)
    await ivy.say(text, **fields)
    return len(model.requests) > calls


async def test_a_typed_approval_shows_the_card_again_for_the_tap(ivy, model, mail):
    card = await draft(ivy, model)
    calls = len(model.requests)

    english = ("send it", "Yes, send!", "Send the draft, thanks", "👍")
    for words in (*english, "ok, abschicken", "Schick sie bitte ab.", "ja", "Entwurf versenden"):
        [again] = await ivy.say(words)
        assert (again.text, again.buttons) == (f"{card.text}\n\n{ONLY_A_TAP}", card.buttons)

    assert (len(model.requests), mail.sent) == (calls, [])
    await ivy.tap(again, "Send")
    assert (len(mail.sent), ONLY_A_TAP in again.text) == (1, False)
    assert await reaches_model(ivy, model, "send it")


async def test_it_works_on_whatsapp_and_the_web(ivy, model, mail, whatsapp):
    await draft(ivy, model)
    calls = len(model.requests)

    _text, again = await ivy.say("send it")
    async with WebClient(ivy.address) as web:
        await web.send("send it")
        await ivy.settle()
        on_web = (await web.history())[-1]

    assert (ONLY_A_TAP in again.text, "Send" in again.buttons) == (True, True)
    assert (on_web["status"], bool(on_web["buttons"])) == (ONLY_A_TAP, True)
    assert (len(model.requests), mail.sent) == (calls, [])


async def test_anything_more_than_an_approval_reaches_the_model(ivy, model, mail):
    for words in ("don't send it", "send it to Bo", "send it?", "ok thanks", "nicht abschicken"):
        await draft(ivy, model)

        assert await reaches_model(ivy, model, words)


@pytest.mark.parametrize(
    ("remark", "for_the_model", "for_code"),
    [
        ("Shall I also set a reminder?", ("yes", "yes send"), ("send it",)),
        ("I can set a reminder too.", ("yes",), ("yes send",)),
    ],
)
async def test_a_yes_after_ivys_own_words_reaches_the_model(
    ivy, model, mail, remark, for_the_model, for_code
):
    for words in (*for_the_model, *for_code):
        model.will_call("draft_email", **LUNCH)
        model.will_say(remark)
        await ivy.say("Ask Ines about lunch")

        assert await reaches_model(ivy, model, words) == (words in for_the_model)


async def test_an_older_card_is_meant_only_if_it_is_quoted(ivy, model, mail):
    card = await draft(ivy, model)
    await ivy.say("What is the time?")

    assert await reaches_model(ivy, model, "send it")
    [again] = await ivy.say("ok", reply_to=card)
    assert again.text.endswith(ONLY_A_TAP)


async def test_a_card_that_cannot_be_sent_is_left_to_the_model(ivy, model):
    await draft(ivy, model)

    assert await reaches_model(ivy, model, "send it")


async def test_several_cards_are_not_all_shown_again(ivy, model, mail):
    model.will_call_all(("draft_email", LUNCH), ("draft_email", LUNCH | {"subject": "Dinner"}))
    model.will_say("Two drafts.")
    await ivy.say("Ask Ines about both")

    [answer] = await ivy.say("send them all")

    assert answer.text == "Only your tap does that, on each of the 2 cards above."
