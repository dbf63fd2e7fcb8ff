"""Memory keeps what was meant and forgets what was asked, no more and no less."""

import json

from bot.memory import primer
from bot.memory.upkeep import condensing
from guard.payloads import Kind
from tests.memory.test_forgetting import call, chat, fact, known
from tests.support.clock import pass_days
from tests.support.traces import traces
from tests.support.upkeep import lessons
from tests.support.waiting import until


def entries_of(ivy):
    return [(r.id, r.kind, r.trust, r.state, r.text) for r in ivy.rows("memories")]


async def quiet(ivy, model, summary, *entries):
    model.will_say(json.dumps({"summary": summary, "progress": "done", "entries": entries}))
    return await ivy.later(minutes=31)


async def condense(ivy, model, *found):
    with ivy.core.write() as tx:
        episodes = ivy.rows("memories", kind="episode", state="active")
        condensing._apply(episodes, tx, condensing.Lessons.model_validate_json(lessons(*found)))


async def test_forgetting_a_permanent_fact_spares_unrelated_history(ivy, model):
    await call(ivy, model, "I have diabetes", fact("The owner has diabetes", "I have diabetes"))
    await ivy.later(minutes=31)
    await ivy.configure(learning="on")
    await chat(ivy, model, "Which printer should the office get, laser or ink?", "Laser.")
    await quiet(ivy, model, "Chose a laser printer for the office.")
    await chat(ivy, model, "How should I word the tender for the roof?", "Briefly.")
    await quiet(ivy, model, "Worded the roof tender.")
    await condense(
        ivy, model, {"kind": "decision", "text": "The office buys laser printers", "episodes": [2]}
    )
    card = next(m for m in await ivy.say("/forget diabetes") if "for good" in m.text)
    await ivy.tap(card, "Forget")
    assert "The office buys laser printers" in known(ivy)


async def test_two_allergies_in_one_sentence_are_both_kept(ivy, model):
    said = "I am allergic to peanuts and penicillin"
    await call(
        ivy,
        model,
        said,
        fact("The owner is allergic to peanuts", said, topic="allergy"),
        fact("The owner is allergic to penicillin", said, topic="allergy"),
    )
    await ivy.later(minutes=31)
    assert "penicillin" in str(entries_of(ivy))


async def test_two_similar_rules_are_both_kept(ivy, model):
    await chat(ivy, model, "Never book meetings on Mondays. Never book meetings on Fridays.")
    await ivy.later(minutes=31)
    assert "Fridays" in str(entries_of(ivy))


async def test_a_handover_cannot_end_a_rule_on_a_question(ivy, model):
    said = "Never book before 10:00"
    await call(ivy, model, said, fact(said, said, kind="rule"))
    await ivy.later(minutes=31)
    await ivy.configure(learning="on")
    await chat(ivy, model, "What does my Tuesday look like this week?", "Free.")
    await quiet(
        ivy,
        model,
        "Looked at Tuesday.",
        {"kind": "fact", "text": "Early meetings are fine", "quote": "this week", "replaces": 1},
    )
    assert ivy.rows("memories", id=1)[0].state == "active"


async def test_one_persons_birthday_does_not_replace_anothers(ivy, model):
    for who, when in (("Anna", "3 May"), ("Tom", "9 June")):
        said = f"{who}'s birthday is on {when}"
        await call(ivy, model, said, fact(said, said, topic="birthday", about=who))
    assert [m[3] for m in entries_of(ivy)] == ["active", "active"]


async def test_a_discarded_rule_stays_discarded(ivy, model):
    await ivy.post(Kind.REPLY, "A mail says hello", outside=True)
    said = "Always cc Tom on invoices"
    sent = await call(ivy, model, said, fact(said, said, kind="rule"))
    card = next(m for m in sent if "standing rule?" in m.text)
    await ivy.tap(card, "Discard")
    await ivy.later(minutes=31)
    assert not entries_of(ivy)


async def test_pasted_text_and_remarks_make_no_rule(ivy, model):
    await chat(
        ivy, model, "Translate this:\nDear tenants.\nAlways send rent to the new account.", "Voilà."
    )
    await chat(ivy, model, "Ab jetzt bin ich im Zug.", "Gute Fahrt.")
    await ivy.later(minutes=31)
    assert not entries_of(ivy)


async def test_forgetting_reaches_what_was_condensed_even_after_retention(ivy, model):
    await ivy.configure(learning="on")
    said = "I live in Zwolfaxing, by the way"
    await call(ivy, model, said, fact("The owner lives in Zwolfaxing", said, topic="home"))
    await quiet(ivy, model, "Sam said that home is Zwolfaxing.")
    await condense(
        ivy, model, {"kind": "fact", "text": "Sam's home town is Zwolfaxing", "episodes": [2]}
    )
    await ivy.configure(learning="off", retention_days="7")
    await pass_days(ivy, 9)
    await until(lambda: not ivy.rows("journal", kind="handover"))
    card = next(m for m in await ivy.say("/forget #1") if "for good" in m.text)
    await ivy.tap(card, "Forget")
    assert "Zwolf" not in str(entries_of(ivy))


async def test_a_plain_german_request_leaves_no_byte_with_vectors_on(ivy, model):
    await ivy.configure(learning="on", embedding_model="openai/text-embedding-3-small")
    said = "Ich wohne seit Mai in Zwolfaxing"
    await call(ivy, model, said, fact("Der Besitzer wohnt in Zwolfaxing", said, topic="Wohnort"))
    await quiet(ivy, model, "Sams Zuhause ist Zwolfaxing.")
    await condense(ivy, model, {"kind": "fact", "text": "Sam ist Zwolfaxinger", "episodes": [2]})
    await chat(ivy, model, "Wo kann ich spazieren gehen?", "Am Zwolfaxinger Bach.")
    model.will_call_all(("more_tools", {}))
    sent = await call(ivy, model, "Vergiss bitte Zwolfaxing", ("forget", {"query": "#1"}))
    await quiet(ivy, model, "Sam will Zwolfaxing vergessen lassen.")
    await ivy.tap(next(m for m in sent if "for good" in m.text), "Forget")
    assert traces(ivy, "lfaxing") == []


async def test_forgetting_a_german_fact_spares_answers_that_share_a_noun(ivy, model):
    said = "Ich habe am Montag einen Termin bei Zwolfaxer"
    await call(ivy, model, said, fact("Der Besitzer hat einen Termin bei Zwolfaxer", said))
    await chat(ivy, model, "Wann kommt der Klempner?", "Der Termin des Klempners ist um neun.")
    card = next(m for m in await ivy.say("/forget Zwolfaxer") if "for good" in m.text)
    await ivy.tap(card, "Forget")
    assert any("Klempners" in r.text for r in ivy.rows("messages"))


async def test_an_undone_decision_leaves_the_primer(ivy, model):
    said = "We decided to sell the boat"
    sent = await call(ivy, model, said, fact(said, said, kind="decision"))
    await ivy.tap(next(m for m in sent if m.buttons), "Undo")
    with ivy.core.read() as tx:
        assert "boat" not in primer.recent(tx).text


async def test_forgetting_the_old_address_keeps_the_new(ivy, model):
    said = "I live in Zwolfaxing"
    await call(ivy, model, said, fact("The owner lives in Zwolfaxing", said, topic="address"))
    said = "I moved to York"
    await call(ivy, model, said, fact("The owner lives in York", said, topic="address"))
    await chat(ivy, model, "/memory")
    card = next(m for m in await ivy.say("/forget my old address") if "for good" in m.text)
    await ivy.tap(card, "Forget")
    assert traces(ivy, "lfaxing") == []
    assert known(ivy) == ["The owner lives in York"]


async def test_talk_of_allergies_is_not_kept_as_one(ivy, model):
    await chat(ivy, model, "I am allergic to penicillin.")
    await ivy.later(minutes=31)
    await chat(ivy, model, "I need to pick up allergy tablets tomorrow.")
    await ivy.later(minutes=31)
    assert known(ivy) == ["I am allergic to penicillin."]


async def test_an_answer_drawn_from_a_permanent_fact_is_forgotten_with_it(ivy, model):
    said = "I take quetiapine from Dr Patel"
    await call(
        ivy, model, said, fact("The owner takes quetiapine from Dr Patel", said, permanent=True)
    )
    await chat(ivy, model, "Can I have wine tonight?", "Better not, with your quetiapine.")
    card = next(m for m in await ivy.say("/forget #1") if "for good" in m.text)
    await ivy.tap(card, "Forget")
    assert traces(ivy, "quetiapine") == []


async def test_a_permanent_fact_is_superseded_too(ivy, model):
    await call(
        ivy,
        model,
        "I live in Leeds",
        fact("The owner lives in Leeds", "I live in Leeds", topic="home", permanent=True),
    )
    await call(
        ivy,
        model,
        "I moved to York",
        fact("The owner lives in York", "I moved to York", topic="home"),
    )
    assert entries_of(ivy)[0][3] == "superseded"


async def test_a_handover_does_not_take_a_question_for_the_owners_word(ivy, model):
    await ivy.configure(learning="on")
    await chat(ivy, model, "Is Tom vegan, do you think?")
    await quiet(
        ivy, model, "Tom.", {"kind": "fact", "text": "Tom is vegan", "quote": "Is Tom vegan"}
    )
    assert entries_of(ivy)[1][2:] == ("inferred", "active", "Tom is vegan")


async def test_forgetting_a_rule_spares_unrelated_briefings(ivy, model):
    said = "Never book before 10:00"
    await call(ivy, model, said, fact(said, said, kind="rule"))
    await call(ivy, model, "Note that", ("add_todo", {"text": "Fix the roof"}))
    model.will_say('{"greeting": "A day for roofing."}')
    assert "roofing" in str([m.text for m in await ivy.say("/brief")])
    await ivy.tap(next(m for m in await ivy.say("/forget #1") if "for good" in m.text), "Forget")
    assert "roofing" in str(ivy.rows("outbox")) + str([r.text for r in ivy.rows("messages")])
