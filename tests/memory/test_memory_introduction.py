"""Ivy says that she knows nothing about the owner only when that is true, and not in passing."""

import pytest

from config.home import template


@pytest.fixture(autouse=True)
def _blank_profile(ivy):
    ivy.home.write("USER.md", template("USER.md"))


async def test_she_does_not_claim_to_know_nothing_after_remembering_something(ivy, model):
    model.will_call("remember", text="Repairs violins", quote="I repair violins")
    model.will_say("[done]")
    await ivy.say("I repair violins")

    assert [message.text for message in await ivy.say("Thanks!")] == ["Done."]


async def test_she_asks_after_a_greeting_and_not_below_an_answer(ivy):
    [answer], [greeting] = await ivy.say("What is 17 times 3?"), await ivy.say("Guten Morgen")

    assert answer.text == "Done."
    assert "nothing about you" in greeting.text
