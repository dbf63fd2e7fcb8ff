"""The weekly report. The clock starts on Friday 2026-10-23, 12:00, Berlin."""

from bot.agent.models import gateway
from config.i18n import dollars
from guard.payloads import Kind

FAST, DEEP = "openai/gpt-5.4-mini", "openai/gpt-5.5"


async def test_the_figures_of_a_week_whose_events_are_known(ivy, model, mail):
    async def draft(body, **more):
        model.will_call("draft_email", to="ines@example.com", subject="Hi", body=body, **more)
        model.will_say("[done]")
        return (await ivy.say("Write to Ines"))[-1]

    await ivy.tap(await draft("One"), "Send")
    await ivy.tap(await draft("Two"), "Edit")
    await ivy.tap(await draft("Two, but nicer", replaces=2), "Send")
    await ivy.tap(await draft("Three"), "Discard")
    await ivy.say("/remind today 13:00 Punctual")
    await ivy.say("/remind today 14:00 Late")
    await ivy.tap((await ivy.at("2026-10-23T13:00+02:00"))[0], "Done")
    await ivy.at("2026-10-23T15:00+02:00")
    await ivy.post(Kind.UNPROMPTED, "Same key", "Same key")
    await ivy.later(minutes=1)
    await ivy.post(Kind.UNPROMPTED, "Same key")
    await ivy.at("2026-10-23T23:00+02:00")
    await ivy.post(Kind.RESULT, "At night")

    await ivy.say("/status")  # Writing lifts quiet hours.
    [report] = await ivy.say("/week")

    for figure in (
        "Sat 17 Oct 2026 – Fri 23 Oct 2026",
        "Duplicates stopped: 2\n",
        "Messages held: 2 (1 for a briefing, 1 for quiet hours)",
        "Drafts: 1 sent unchanged, 1 sent after editing, 1 discarded",
        "Reminders: 1 of 2 delivered on time, 1 ticked off",
        "No saving is estimated: the price of openai/stand-in is unknown.",
    ):
        assert figure in report.text


async def test_costs_come_once_with_the_next_weeks_first_briefing(ivy, model):
    await ivy.configure(model=FAST, model_deep=DEEP, learning="off")
    model.will_say("Hello.", usage=(10_000, 1000))
    await ivy.say("Hello")
    model.will_say("Deep.", usage=(20_000, 2000))
    await ivy.say("/deep Why?")
    (fast_in, fast_out), (deep_in, deep_out) = map(gateway.token_prices, (FAST, DEEP))
    fast, deep = 10_000 * fast_in + 1000 * fast_out, 20_000 * deep_in + 2000 * deep_out

    await ivy.at("2026-10-26T08:00+01:00")
    await ivy.configure(briefing_morning="09:00", briefing_evening="19:00")
    [first] = await ivy.at("2026-10-26T09:00+01:00")

    assert "Last week (Mon 19 Oct 2026 – Sun 25 Oct 2026)" in first.text
    assert f"By tier: deep {dollars(deep)}; fast {dollars(fast)}" in first.text
    assert f"By agent: Chat {dollars(deep + fast)}" in first.text
    saving = f"Estimated saving: {dollars(deep / 2 - fast)}, against {dollars(deep * 1.5)}"
    assert saving in first.text

    await ivy.configure(model=None, model_deep=None)
    later = await ivy.at("2026-10-26T19:00+01:00") + await ivy.at("2026-11-02T09:00+01:00")
    assert ["Last week" in briefing.text for briefing in later] == [False, False]
