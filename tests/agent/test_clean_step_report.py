"""The owner can see why something needed no tap after outside text, or why it did."""

FORWARDED = {"type": "hidden_user", "date": 1, "sender_user_name": "Eve"}
CHECK = "Checked against your words alone, with outside text hidden"
YOURS = "cancel_reminder: your words asked for this too, so it counted as yours"


async def cancel_after_a_forward(ivy, model):
    await ivy.say("/remind 17:00 bins")
    await ivy.say("The bins go on Monday", forward_origin=FORWARDED)
    model.will_call("cancel_reminder", id=1)
    await ivy.say("Cancel the bins")


async def test_why_tells_that_the_owners_words_asked_for_it(ivy, model):
    model.clean.will_call("cancel_reminder", id=1)
    await cancel_after_a_forward(ivy, model)

    [why] = await ivy.say("/why")

    assert CHECK in why.text
    assert YOURS in why.text


async def test_why_tells_that_the_owners_words_asked_for_nothing(ivy, model):
    await cancel_after_a_forward(ivy, model)

    assert "Your words alone asked for no action" in (await ivy.say("/why"))[0].text


async def test_the_run_page_shows_the_check_and_its_steps(ivy, model, room):
    model.clean.will_call("cancel_reminder", id=1)
    await cancel_after_a_forward(ivy, model)

    await room.open(f"run?id={ivy.rows('runs', agent='ivy')[-1].id}")

    assert YOURS in await room.text()
    assert f"{CHECK} · 12:" in await room.text()
