"""The night shift, from the list to the morning's report."""

from tests.support.team import BRIEF, PASS
from tests.support.waiting import until

NIGHT, LATER = "2026-10-23T23:01:00+02:00", "2026-10-24T06:01:00+02:00"
QUIET_ENDS, BRIEFING = "2026-10-24T07:01:00+02:00", "2026-10-24T07:31:00+02:00"
NEXT_NIGHT = "2026-10-24T23:01:00+02:00"


async def listed(ivy, model, *jobs):
    model.agent("Ada").default = PASS
    for job in jobs:
        await ivy.say(f"/tonight pix: {job}")
    return model.agent("Pix")


async def through_the_night(ivy, moment=NIGHT):
    async def work():
        ivy.clock.set(moment)
        await ivy.next_tick()
        await until(lambda: not ivy.rows("night_items", state="running"))

    return await ivy.after(work)


def states(ivy):
    return [item.state for item in ivy.rows("night_items")]


async def test_a_list_whose_second_item_blocks_stops_there_and_says_so_once(ivy, model):
    await ivy.configure(briefing_morning="07:30")
    pix = await listed(ivy, model, "a note on tea", "a toast", "a note on cocoa")
    pix.will_say("Brew at 80 °C.")
    pix.will_call("ask_owner", question="Whose wedding is it?")
    assert ivy.rows("tasks") == []

    assert await through_the_night(ivy) == []
    assert await ivy.restart(hours=1) == []
    assert states(ivy) == ["ended", "blocked", "waiting"]
    assert "Task #1 passed" in ivy.rows("journal", agent="pix")[0].text

    [blocker] = await ivy.at(QUIET_ENDS)
    assert "stopped at Item 2, Pix: a toast" in blocker.text
    assert "Whose wedding is it?" in blocker.text
    [briefing] = await ivy.at(BRIEFING)
    assert "Item 1, Pix: a note on tea – passed review (" in briefing.text
    assert "/tasks 1" in briefing.text
    assert "Brew at 80 °C." in briefing.text
    assert "a toast – blocked by a question" in briefing.text
    assert "cocoa – not reached, as an item was blocked" in briefing.text

    pix.will_say("To Ines!")
    assert "To Ines!" in (await ivy.say("/tasks answer 2 Ines's"))[-1].text
    pix.will_say("Stir well.")
    assert await through_the_night(ivy, NEXT_NIGHT) == []
    [briefing] = await ivy.at("2026-10-25T07:31:00+01:00")
    assert "Stir well." in briefing.text
    assert "tea" not in briefing.text
    assert (states(ivy), len(pix.requests)) == ([], 4)


async def test_a_claim_in_the_nights_report_gets_its_line_from_the_receipts(ivy, model):
    (await listed(ivy, model, "dinner")).default = "I have booked the table."
    await through_the_night(ivy)
    [report] = await ivy.at(QUIET_ENDS)
    assert "I have booked the table. ℹ️ In this task: nothing booked" in report.text


async def test_a_bad_key_or_a_missing_agent_blocks_until_the_owner_retries(ivy, model, home):
    pix = await listed(ivy, model, "tea", "toast")
    pix.will_fail(401)
    assert await through_the_night(ivy) == []
    blocker, report = await ivy.at(QUIET_ENDS)
    assert "does not accept my key" in blocker.text
    assert "toast – not reached" in report.text

    assert "waiting again" in (await ivy.say("/tonight retry 1"))[0].text
    (home.agents / "pix.md").unlink()
    await through_the_night(ivy, NEXT_NIGHT)
    blocker, _report = await ivy.at("2026-10-25T07:01:00+01:00")
    assert "no such agent" in blocker.text
    assert (states(ivy), len(pix.requests)) == (["blocked", "waiting"], 1)


async def test_two_failures_running_or_the_budget_end_the_night(ivy, model):
    pix = await listed(ivy, model, "one", "two", "three", "four")
    pix.will_fail(400, times=4)  # Each is put once more, in a simpler form.
    await through_the_night(ivy)
    [report] = await ivy.at(QUIET_ENDS)
    assert "two – failed (the model failed" in report.text
    assert "three – not reached, as two items in a row failed" in report.text

    await ivy.configure(night_budget="0.05")
    pix.will_say("Three.", usage=(49_900, 10))
    await through_the_night(ivy, NEXT_NIGHT)
    [report] = await ivy.at("2026-10-25T07:01:00+01:00")
    assert "four – not reached, as the night's budget was used" in report.text
    assert (states(ivy), len(pix.requests)) == (["waiting"], 5)


async def test_the_end_of_the_hours_or_stop_ends_what_is_running(ivy, model):
    pix = await listed(ivy, model, "one", "two", "three")
    pix.will_wait()
    ivy.clock.set(NIGHT)
    await until(lambda: pix.requests)
    assert await ivy.at(LATER) == []
    [report] = await ivy.at(QUIET_ENDS)
    assert "one – stopped (the night was over" in report.text

    pix.will_wait()
    ivy.clock.set(NEXT_NIGHT)
    await until(lambda: len(pix.requests) == 2)
    [stopped] = await ivy.say("/stop")
    assert "rests until the next night" in stopped.text
    assert await ivy.later(hours=1) == []
    assert states(ivy) == ["ended", "waiting"]


async def test_the_list_is_kept_by_commands_and_by_ivy(ivy, model):
    async def answer(text):
        [message] = await ivy.say(f"/tonight {text}")
        return message.text

    assert "Nothing is on the list" in await answer("")
    assert "I chose Scout" in await answer("Note: *heat* pumps")
    assert "I chose Cody" in await answer("a script that renames photos")
    assert "takes no tasks" in await answer("Ada: review")
    assert "no such agent" in await answer("cfo: cash")
    assert "needs a text" in await answer("pix:")
    assert "takes one off" in await answer("drop")
    assert "no item 9" in await answer("drop 9")
    assert "off the list" in await answer("löschen 2")
    assert "Item 1, Scout: Note: *heat* pumps – waiting" in await answer("")
    assert model.requests == []

    model.will_call("add_to_night", specialist="pix", brief=BRIEF)
    model.will_say("[done]")
    [added] = await ivy.say("Have a note on tea written tonight")
    assert "Item 3, Pix: a note on tea" in added.text

    await ivy.post("result", "A stranger's words", outside=True)
    model.will_call("add_to_night", specialist="scout", brief=BRIEF)
    card, *_rest = await ivy.say("And research it")
    assert "Give this to Scout for the night?" in card.text
    assert len(states(ivy)) == 2

    assert "cleared" in await answer("clear")
    assert await ivy.at(NIGHT) == []
    assert ivy.rows("tasks") == []
