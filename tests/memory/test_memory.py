"""Remembering, recalling and the primer, as the owner meets them."""

import pytest

from bot.memory import learning
from guard.payloads import Kind


def states(ivy):
    return [(row.text, row.trust, row.state) for row in ivy.rows("memories")]


def system_prompt(model):
    return model.requests[-1]["messages"][0]["content"]


async def tell(ivy, model, words, **arguments):
    model.will_call("remember", **arguments)
    model.will_say("[done]")
    return await ivy.say(words)


async def test_a_newer_fact_replaces_the_older_and_keeps_it_as_history(ivy, model):
    await tell(ivy, model, "I live in Leeds", text="Lives in Leeds", topic="home")
    await ivy.later(days=40)
    [moved] = await tell(
        ivy, model, "I moved to York", text="Lives in York", quote="moved to York", topic="Home"
    )
    assert moved.text == "🧠 Remembered (#2): Lives in York\nIn place of: Lives in Leeds"
    await ivy.say("/new")

    model.will_call("recall", query="where I live")
    await ivy.say("Where do I live?")

    assert "#2 (fact, 2026-12-02) Lives in York" in model.prompt(-2)
    assert "#1 " not in model.prompt(-2)
    assert "Lives in York\n  until 2026-12-02: Lives in Leeds" in model.prompt()
    given = {(row.ref, row.how) for row in ivy.rows("supplies", run_id=3)}
    assert {("memory:2", "primed"), ("memory:2", "recalled")} <= given

    await ivy.tap(moved, "Undo")
    assert states(ivy) == [
        ("Lives in Leeds", "owner", "active"),
        ("Lives in York", "owner", "retracted"),
    ]


async def test_a_thing_said_twenty_times_is_one_entry_and_recalling_it_adds_nothing(ivy, model):
    wordings = [
        "I like green tea.",
        "Likes green tea",
        "The owner likes green tea!",
        "Really likes green tea",
    ]
    shown = []
    for number in range(20):
        shown += await tell(ivy, model, "I like green tea", text=wordings[number % 4])
    [entry] = ivy.rows("memories")
    assert len([message for message in shown if "Remembered" in message.text]) == 1

    await tell(ivy, model, "Which tea do I like?", text="Likes green tea", quote="tea do I like")
    await tell(ivy, model, "Which tea do I like?", text="Sam likes green tea")

    assert ivy.rows("memories") == [entry]
    assert entry.times == 20


async def test_after_outside_text_a_standing_rule_takes_a_tap(ivy, model):
    await ivy.post(Kind.RESULT, "A mail", outside=True)
    [card] = await tell(ivy, model, "Never book before 10:00", text="Never book before 10:00")
    assert "standing rule?" in card.text
    assert ivy.rows("memories") == []

    await ivy.tap(card, "Approve")
    await ivy.say("hi")

    assert "Never book before 10:00" in system_prompt(model)


async def test_an_allergy_is_in_every_prompt_and_no_second_one_pushes_it_out(ivy, model):
    for food in ("peanuts", "shellfish"):
        await tell(
            ivy, model, f"I'm allergic to {food}", text=f"Allergic to {food}", topic="allergy"
        )
    await ivy.later(days=300)
    await ivy.say("/new")

    await ivy.say("Book a Thai place")

    assert "Allergic to peanuts" in system_prompt(model)
    assert "Allergic to shellfish" in system_prompt(model)


async def test_warnings_and_decisions_come_with_their_reasons_and_reach_the_log(ivy, model):
    await tell(
        ivy,
        model,
        "The shop will use Stripe",
        text="The shop will use Stripe",
        kind="decision",
        why="lower fees",
        instead="PayPal",
    )
    await tell(
        ivy,
        model,
        "The shop prices were without VAT",
        text="The shop prices were without VAT",
        kind="antipattern",
        instead="Quote gross prices",
    )
    await ivy.configure(quiet_hours="23:00-06:00", search_key="s3cret-key-value")
    await ivy.say("/new")

    await ivy.say("Shall the shop use PayPal, and what about prices?")

    assert "Stripe Why: lower fees Not: PayPal" in model.prompt()
    assert "(WARNING, severity 1, 1×, 2026-10-23) The shop prices" in model.prompt()
    assert "So: Quote gross prices" in model.prompt()
    assert [row.text for row in ivy.rows("journal")] == [
        "The shop will use Stripe",
        "IVY_QUIET_HOURS = 23:00–06:00, IVY_SEARCH_KEY",
    ]


@pytest.mark.parametrize(
    ("sentence", "is_rule"),
    [
        ("Never book before 10:00", True),
        ("Please always cc Ines.", True),
        ("From now on, answer in German", True),
        ("Buche bitte nie vor 10 Uhr.", True),
        ("Ab sofort keine Termine am Freitag", True),
        ("Never mind.", False),
        ("Always a pleasure", False),
        ("Never use it myself, do you?", False),
        ("Ich bin immer müde", False),
    ],
)
def test_plain_orders_are_told_from_figures_of_speech(sentence, is_rule):
    assert learning.is_rule(sentence) is is_rule
