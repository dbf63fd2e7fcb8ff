"""A provider that is away is waited for, and neither that nor a channel's fees use up the cap."""

import pytest

from bot.agent.models import gateway
from guard.payloads import Kind
from tests.support.script import DROP
from tests.support.team import closing, will_delegate
from tests.support.waiting import until

PRICED = "openai/gpt-5.4-mini"


def texts(messages):
    return [message.text for message in messages]


async def minutes(ivy, count):
    return [message for _minute in range(count) for message in await ivy.later(minutes=1)]


async def test_a_short_outage_is_not_worth_a_word(ivy, model):
    model.will_fail(529, times=2)
    sent = [*await ivy.say("hi"), *await ivy.later(seconds=6)]
    assert texts(sent) == ["Done."]


async def test_the_owner_is_told_once_and_answered_when_the_provider_is_back(ivy, model):
    model.outage = 529
    [notice] = [*await ivy.say("Tea or coffee?"), *await minutes(ivy, 13)]
    [status] = await ivy.say("/status")
    model.outage = None

    assert notice.text.startswith("⏳ openai/stand-in is overloaded or down. I keep trying")
    assert "waiting for the model" in status.text
    assert len(model.requests) < 20
    assert texts(await minutes(ivy, 2)) == ["Done."]
    assert model.prompt().endswith("Tea or coffee?")


async def test_after_a_quarter_of_an_hour_she_gives_up_and_says_why(ivy, model):
    model.outage = 529
    await ivy.say("hi")

    _notice, apology = await minutes(ivy, 16)
    asked = len(model.requests)

    assert "Please try again" in apology.text
    assert (await minutes(ivy, 2), len(model.requests)) == ([], asked)


async def test_a_waiting_turn_survives_restarts(ivy, model):
    model.outage = 529
    sent = await ivy.say("hi")
    for _restart in range(3):
        sent += await ivy.restart(minutes=1)
    sent += await ivy.restart(hours=2)  # The time in which nothing was tried does not count.
    model.outage = None
    sent += await ivy.restart(minutes=1)

    assert [text[0] for text in texts(sent)] == ["⏳", "D"]


async def test_stop_ends_the_wait(ivy, model):
    model.outage = 529
    await ivy.say("hi")
    [stopped] = await ivy.say("/stop")
    model.outage = None

    assert stopped.text.startswith("Stopped.")
    assert await minutes(ivy, 2) == []


async def test_writing_again_tries_at_once(ivy, model):
    model.outage = 529
    await ivy.say("Tea?")
    await ivy.later(seconds=50)
    model.outage = None

    assert texts(await ivy.say("Or coffee?")) == ["Done."]
    assert "Tea?" in model.prompt()


async def test_a_clock_that_is_set_back_does_not_prolong_the_wait(ivy, model):
    model.outage = 529
    await ivy.say("hi")
    model.outage = None
    await ivy.later(days=-3)
    await until(lambda: "Done." in ivy.telegram.texts)


async def test_a_tapped_call_does_not_wait_for_the_model(ivy, model):
    model.will_call("save_routine", name="news", schedule="daily 8:00", brief="Sum up the news.")
    forwarded = {"type": "hidden_user", "date": 1, "sender_user_name": "Kim"}
    card, *_rest = await ivy.say("Set up a routine", forward_origin=forwarded)
    model.outage = 529
    await ivy.say("hi")
    assert ivy.rows("routines") == []

    await ivy.tap(card, card.buttons[0])

    assert (ivy.home.path / "routines" / "news.md").exists()


@pytest.mark.parametrize("provider", ["groq", "gemini"])
async def test_no_request_comes_before_the_time_that_the_provider_names(ivy, model, provider):
    await ivy.configure(**model.settings_for(provider))
    model.will_refuse("rate_limit", times=2)  # Both tiers ask for 41 seconds.

    [notice] = await ivy.say("hi")
    assert [*await ivy.later(seconds=15), *await ivy.say("hello?")] == []

    assert ("has asked me to wait" in notice.text, len(model.requests)) == (True, 2)
    assert texts(await ivy.later(seconds=30)) == ["Done."]


async def test_a_wait_of_hours_is_a_quota(ivy, model):
    model.will_fail(429, retry_after=7200)
    [reply] = await ivy.say("hi")
    assert "Your quota for" in reply.text


async def test_tasks_wait_with_one_notice_and_go_on_from_their_last_step(ivy, model):
    pix, scout = will_delegate(model), will_delegate(model, "scout")
    pix.will_call("write_file", path="tea.md", text="Use water at 80 °C.")
    pix.outage = scout.outage = 529
    await ivy.say("Have a note on tea written")
    await ivy.say("And have tea looked into")

    [notice] = await minutes(ivy, 2)
    await ivy.restart(minutes=1)
    pix.outage = scout.outage = None
    pix.default, scout.default = "I wrote tea.md.", "Use water at 80 °C."
    sent = await ivy.later(minutes=2)

    assert "waits for it, for 15 minutes at most" in notice.text
    assert sum("passed review" in text for text in texts(sent)) == 2
    assert [row.tool for row in ivy.rows("tool_calls")].count("write_file") == 1


async def test_a_review_waits_too(ivy, model):
    will_delegate(model).will_say("Use water at 80 °C.")
    model.agent("Ada").will_fail(529, times=2)
    sent = [*await ivy.say("Have a note on tea written"), *await ivy.later(seconds=6)]
    assert "passed review" in closing(sent).text


@pytest.mark.parametrize(("name", "column"), [(PRICED, "microdollars"), ("openai/x", "tokens_out")])
async def test_dropped_connections_cost_a_tenth_of_the_cap_at_most(ivy, model, name, column):
    await ivy.configure(model=name, budget_daily="0.1", budget_daily_tokens="100000")
    model.outage = DROP
    for number in range(15):
        await ivy.say(f"Message {number}")
    model.outage = None

    assert 0 < sum(getattr(row, column) for row in ivy.rows("charges")) <= 10_000
    assert (await ivy.say("Now?"))[-1].text == "Done."


async def test_a_gateways_timeout_may_have_been_billed(ivy, model):
    await ivy.configure(model=PRICED)
    model.will_fail(504)

    assert texts(await ivy.say("hi")) == ["Done."]
    assert [row.state for row in ivy.rows("charges")] == ["unanswered", "settled"]


async def test_silent_models_are_waited_for_even_past_the_turns_time_limit(ivy, model):
    await gateway.warm_up()
    await ivy.configure(model_deep="openai/deep", model_timeout="0.5")
    silences = [model.will_wait() for _model in ("deep", "standard")]
    assert await ivy.say("/deep hi") == []
    for silence in silences:
        silence.open()
    await ivy.after(lambda: ivy.configure(model_timeout=None))

    assert ivy.telegram.texts[-1] == "Done."


async def test_dropped_connections_leave_a_task_its_budget(ivy, model):
    await ivy.configure(model="openai/gpt-5.5", budget_daily="30")
    pix = will_delegate(model)
    pix.outage, pix.default = DROP, "Use water at 80 °C."
    await ivy.say("Have a note on tea written")
    await minutes(ivy, 3)
    pix.outage = None

    assert "passed review" in closing(await ivy.later(minutes=2)).text


@pytest.mark.usefixtures("whatsapp")
async def test_fees_leave_the_models_cap_alone(ivy):
    await ivy.configure(model=PRICED, budget_daily="0.1", whatsapp_message_fee="0.1")
    await ivy.say("/remind in 5 minutes tea")

    assert texts(await ivy.say("hi")) == ["Done."]
    [report] = await ivy.say("/cost")
    assert "WhatsApp fees, estimated: $0.21 for 5 messages" in report.text


@pytest.mark.usefixtures("whatsapp")
async def test_at_the_ceiling_on_fees_only_what_was_asked_for_goes_out(ivy):
    await ivy.configure(budget_daily_fees="0.1", whatsapp_message_fee="0.1", quiet_hours="off")

    _set, notice = await ivy.say("/remind in 5 minutes tea")

    assert "reached your ceiling of $0.10" in notice.text
    assert await ivy.post(Kind.RESULT, "A result") == []
    assert texts(await ivy.say("hi")) == ["Done."]
    assert texts(await ivy.later(minutes=5))[0].startswith("⏰ tea")
    assert texts(await ivy.at("2026-10-24T00:01+02:00"))[0].endswith("A result")


@pytest.mark.usefixtures("both_phones")
async def test_at_the_ceiling_on_fees_the_rest_takes_a_free_channel(ivy, telegram):
    await ivy.configure(budget_daily_fees="0.1", whatsapp_message_fee="0.1")
    await ivy.say("hi")

    assert await ivy.post(Kind.RESULT, "A result") == []
    assert telegram.texts == ["A result"]
