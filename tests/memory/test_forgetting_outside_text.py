"""Forgetting reaches what is stored on the way from outside text to an action."""

from tests.agent.test_card_origins import IBAN
from tests.features.mail.test_drafts import draft
from tests.memory.test_handovers import handover
from tests.support.mail import letter
from tests.support.traces import traces


async def forget(ivy, words):
    [card] = await ivy.say(f"/forget {words}")
    await ivy.tap(card, "Forget")


async def test_clean_steps_handles_and_both_readings_of_a_handover_are_forgotten(ivy, model, mail):
    await ivy.configure(learning="on")
    mail.deliver(letter("Zwolfax results"))
    fact = {"text": "Sees a doctor at Zwolfax", "quote": "Ich bin Patient bei Zwolfax"}
    model.will_call("search_mail")
    model.will_call("remember", **fact)
    model.will_say("Zwolfax has written.")
    model.clean.will_call_all(("search_mail", {}), ("remember", fact))
    await ivy.say("Gibt es neue Post? Ich bin Patient bei Zwolfax")
    note = {"kind": "fact", "text": "Zwolfax has results", "quote": "Gibt es neue Post"}
    model.will_say(handover("Asked for mail."))
    model.will_say(handover("Zwolfax wrote.", entries=[note]))
    await ivy.later(minutes=30)
    assert len(model.clean.requests) == 1
    assert len(ivy.rows("memories", trust="outside")) == 2

    await forget(ivy, "Zwolfax")

    assert traces(ivy, "wolfax") == []


async def test_a_cards_trace_is_forgotten_by_its_sender(ivy, model, mail):
    model.will_call("read_mail", id=mail.deliver(letter("Pay", IBAN, From="bo@zwolfax.example")))
    await ivy.say("What is new?")
    await ivy.tap(await draft(ivy, model, body=f"Please pay to {IBAN}"), "Discard")

    await forget(ivy, "Zwolfax")

    assert traces(ivy, "wolfax") == []


async def test_an_iban_is_forgotten_however_it_is_spaced(ivy, model, mail):
    compact = IBAN.replace(" ", "")
    for stored, asked in ((compact, IBAN), (IBAN, compact)):
        await ivy.tap(await draft(ivy, model, body=f"Please pay to {stored}"), "Discard")

        await forget(ivy, asked)

        assert traces(ivy, IBAN, compact) == []
