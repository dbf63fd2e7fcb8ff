"""Failures and corrections become warnings with a rule, and each counts once."""

import json

from bot.memory import ratings
from bot.pipeline.turns import STEP_LIMIT
from tests.support.team import will_delegate
from tests.support.upkeep import hand_over
from tests.support.waiting import until

WRONG = "No, that's wrong, shop prices include VAT"


def warnings(ivy):
    return ivy.rows("memories", kind="antipattern", state="active")


def handover(**entry):
    found = [{"kind": "antipattern", **entry}]
    return json.dumps({"summary": "Prices.", "progress": "done", "entries": found})


async def test_ivys_own_failures_reach_later_primers_but_an_outage_does_not(ivy, model):
    for _ in range(2):
        for _again in range(3):
            model.will_call("recall", query="tea")
        await ivy.say("Tea?")
    for number in range(STEP_LIMIT):
        model.will_call("recall", query=f"tea {number}")
    await ivy.say("More tea?")
    model.will_say("I'll remind you tomorrow at 9.")
    await ivy.say("The bins")
    model.will_fail(401)
    await ivy.say("Hello")
    model.will_wait()
    ivy.phone.write("Think hard")
    await until(lambda: "Think hard" in model.prompt())
    await ivy.say("/stop")

    await ivy.later(hours=1)
    await ivy.restart(hours=1)
    await ivy.say("Zebra")

    assert [row.times for row in warnings(ivy)] == [2, 1]
    assert all(f"{row.text} So: {row.advice}" in model.prompt() for row in warnings(ivy))


async def test_a_specialist_learns_from_its_budget_and_rejection_but_not_from_a_cap(
    ivy, model, home
):
    will_delegate(model).will_fail(401)
    await ivy.say("One")
    await ivy.configure(budget_daily_tokens="20000")
    pix = will_delegate(model)
    pix.will_say("", usage=(13000, 0))
    await ivy.say("Two")
    assert ivy.rows("tasks")[1].reason == "cap_reached"
    assert [row for row in warnings(ivy) if row.writer == "engine"] == []

    await ivy.configure(budget_daily_tokens=None)
    will_delegate(model).default = "Handover: none"
    await ivy.say("Three")
    home.write("agents/pix.md", "---\nrole: writes\nbudget: 0.0001\n---\nYou are Pix.")
    will_delegate(model)
    await ivy.say("Four")

    learned = [(row.field, row.text[:16]) for row in warnings(ivy) if row.writer == "engine"]
    assert learned == [("pix", "Still had faults"), ("pix", "Used up the task")]


async def test_a_correction_counts_once_on_the_known_warning_however_it_is_worded(ivy, model):
    await ivy.configure(learning="on")
    told = {"kind": "antipattern", "quote": WRONG, "instead": "Quote gross prices"}
    model.will_call("remember", text="Shop prices were wrong without VAT", **told)
    await ivy.say(WRONG)
    model.will_say(handover(text="Net prices", quote=WRONG, replaces=1))
    await ivy.later(minutes=31)
    assert [(row.times, row.trust) for row in warnings(ivy)] == [(1, "owner")]

    model.will_call("remember", text="Left the tax out", replaces=1, **told)
    model.will_call("remember", text="Forgot the tax", replaces=1, **told)
    await ivy.say(WRONG)
    model.will_say(handover(text="Net prices", quote=WRONG, replaces=1))
    await ivy.later(minutes=31)
    assert [row.times for row in warnings(ivy)] == [2]

    await ivy.say(WRONG)
    model.will_say(handover(text="Net prices again", quote=WRONG, replaces=1))
    await ivy.later(hours=1)
    await ivy.later(hours=1)
    await ivy.say("Zebra")

    assert [row.times for row in warnings(ivy)] == [3]
    assert "without VAT So: Quote gross prices" in model.prompt()


async def test_code_learns_from_plain_words_a_thumb_down_and_a_corrected_entry(ivy, model):
    model.will_call("remember", text="Ines lives in York")
    await ivy.say("Hm")
    await ivy.say("/memory correct 1 Ines lives in Leeds")
    await ivy.say(WRONG)
    await ivy.say("Is that wrong, or not?")
    await ivy.later(minutes=31)
    line = hand_over(ivy.core, "Planned the trip to Rome")
    with ivy.core.write() as tx:
        ratings.tap(tx, line, "bad")
    await ivy.later(hours=1)
    await ivy.later(hours=1)

    assert sorted((row.text, row.times) for row in warnings(ivy) if row.advice) == [
        (f"Gave an answer that the owner corrected: “{WRONG}”", 1),
        ("Kept an entry that the owner had to correct.", 1),
        ("The owner rated this as not good: Planned the trip to Rome", 1),
    ]
    await ivy.say("/new")
    await ivy.say("What about shop prices and VAT?")
    assert "So: Go by that correction." in model.prompt()

    with ivy.core.write() as tx:
        ratings.tap(tx, line, "good")
    await ivy.later(hours=1)
    assert len(warnings(ivy)) == 2
