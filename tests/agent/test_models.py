"""The gateway: tiers, fallback, caching, cost and caps."""

import asyncio

import pytest

from bot.agent import runs
from bot.agent.models import gateway
from bot.agent.models.prompt import SHORT_ANSWER, Completion, Entry
from bot.agent.runs import Run
from config.providers import PRESETS, Tier, preset
from guard import budget
from tests.support.responses import pass_for_openai
from tests.support.team import closing, will_delegate
from tests.support.waiting import free_port, until

PRICED = "openai/gpt-5.4-mini"  # $0.75 in and $4.50 out per million tokens.


def used(model):
    return [request["model"] for request in model.requests]


def spent(ivy):
    return sum(row.microdollars for row in ivy.rows("charges")) / 1e6


@pytest.fixture
async def claude(ivy, model):
    await ivy.configure(**model.settings_for("anthropic"))


@pytest.fixture
async def openai(ivy, model, monkeypatch):
    await pass_for_openai(monkeypatch)
    await ivy.configure(**model.settings_for("openai"))


async def test_every_preset_model_has_a_known_price():
    await gateway.warm_up()
    from bot.agent.models.litellm_client import price

    names = [name for provider in PRESETS for name in preset(provider).values()]
    assert [name for name in names if not price(name, 1000, 1000)] == []


@pytest.mark.usefixtures("claude")
async def test_a_providers_key_alone_gives_three_tiers(ivy, model):
    model.will_call("think_harder")
    await ivy.say("tricky")
    await ivy.say("/deep very tricky")
    await ivy.say("/deep")
    await ivy.say("also very tricky")
    await ivy.say("easy")

    fast, standard, deep = PRESETS["anthropic"]
    assert used(model) == [fast, standard, deep, deep, fast]
    assert "/deep very" not in model.prompt()


@pytest.mark.usefixtures("claude")
async def test_the_prompts_prefix_is_cached_from_turn_to_turn(ivy, model):
    model.cache_minimum = 100
    await ivy.say("/remind 18:00 tea")  # The very first reminder adds tools, and so one miss.
    model.will_call("set_reminder", text="bins", at="17:00")
    await ivy.say("one")
    await ivy.later(minutes=1)
    await ivy.say("two")
    await ivy.later(minutes=1)
    await ivy.say("three")

    first, *later = ivy.rows("charges")
    assert first.tokens_cached == 0
    assert all(charge.tokens_cached > 0.7 * charge.tokens_in for charge in later)
    assert later[-1].microdollars < first.microdollars / 2


@pytest.mark.usefixtures("claude")
async def test_claude_gets_its_thoughts_back_unless_the_prompt_before_them_has_changed(ivy, model):
    model.thinks = True
    model.will_call("recall", query="bins")
    model.will_call("add_todo", text="bins")
    model.will_say("Anything else?")

    *_noted, reply = await ivy.say("Note the bins")

    assert reply.text.startswith("Anything else?")
    assert ["Hm." in model.prompt(step) for step in range(4)] == [False, True, True, False]
    assert set(used(model)) == {PRESETS["anthropic"][0]}
    assert model.rejected.pop().endswith("bound to a different conversation.")


@pytest.mark.usefixtures("claude")
async def test_a_specialists_steps_are_cached_up_to_the_last_result(ivy, model):
    model.cache_minimum = 100
    pix = will_delegate(model)
    pix.will_call("write_file", path="tea.md", text="Use water at 80 °C.")
    pix.will_say("I wrote tea.md.")

    assert "passed review" in closing(await ivy.say("Have a note on tea written")).text
    assert "cache_control" in pix.requests[-1]["messages"][-1]["content"][-1]


@pytest.mark.usefixtures("openai")
async def test_a_turn_works_through_openais_responses_api(ivy, model):
    model.will_call_all(("recall", {"query": "bins"}), ("think_harder", {}))
    model.will_say("Nothing on bins.", usage=(10_000, 1000))
    await ivy.say("Bins?")
    model.will_refuse("credit", times=2)
    [broke] = await ivy.say("Sure?")

    assert all("input" in request for request in model.requests)
    assert [message["role"] for message in model.requests[1]["messages"]].count("tool") == 2
    assert "Nothing on bins." in model.prompt()
    answered = ivy.rows("charges")[1]
    assert (answered.tokens_in, answered.tokens_cached) == (10_000, 5000)
    assert 20_000 < answered.microdollars < 30_000  # $2 in, less if cached, and $10 out.
    assert "out of credit" in broke.text


@pytest.mark.usefixtures("openai")
async def test_openai_is_told_to_store_nothing_and_to_leave_arguments_optional(ivy, model):
    await ivy.say("hi")
    with ivy.core.write() as tx:
        run = Run(ivy.core, runs.start(tx, "test"))
    await gateway.complete(run, ivy.core.settings, Tier.FAST, [Entry("user", "hi")])

    with_tools, without = model.requests
    assert {tool["strict"] for tool in with_tools["tools"]} == {False}
    assert (with_tools.get("store"), without.get("store")) == (False, False)


async def test_another_server_is_told_so_only_through_the_responses_api(ivy, model):
    await ivy.configure(model="openai/gpt-6-luna")
    await ivy.say("hi")
    await ivy.configure(model="openai/responses/gpt-6-luna")
    await ivy.say("hi")

    chat, responses = model.requests
    assert "store" not in chat
    assert not any("strict" in tool["function"] for tool in chat["tools"])
    assert responses.get("store") is False
    assert {tool["strict"] for tool in responses["tools"]} == {False}


@pytest.fixture(params=["claude", "openai"])
def each_provider(request):
    request.getfixturevalue(request.param)


@pytest.mark.usefixtures("each_provider")
async def test_an_answer_that_the_provider_broke_off_is_declined_and_paid_for(ivy, model):
    model.will_say("First, take", "content_filter", usage=(1000, 10))
    model.will_say(None, "content_filter", usage=(1000, 0))  # The next tier's model.

    [reply] = await ivy.say("hi")

    assert "declined this request" in reply.text
    charges = [(row.state, row.tokens_in, row.tokens_out) for row in ivy.rows("charges")]
    assert charges == [("settled", 1000, 10), ("settled", 1000, 0)]


async def test_a_call_costs_what_its_tokens_cost(ivy, model):
    await ivy.configure(model=PRICED)
    model.will_say("Hi.", usage=(100_000, 10_000))
    await ivy.say("hi")

    [report] = await ivy.say("/cost")

    assert report.text.startswith(
        f"Today: $0.12 of $2.00\n\n• Chat, {PRICED}: $0.12 (1 call, 110,000 tokens)"
    )


async def test_a_failing_model_falls_back_and_its_call_is_free(ivy, model):
    await ivy.configure(model=PRICED, model_fallback="openai/spare")
    model.will_fail(529)

    assert [reply.text for reply in await ivy.say("hi")] == ["Done."]
    assert used(model) == ["gpt-5.4-mini", "spare"]
    assert [row.state for row in ivy.rows("charges")] == ["released", "settled"]


async def test_a_dropped_call_is_retried_and_charged_its_reservation(ivy, model):
    await ivy.configure(model=PRICED)
    model.will_drop()

    assert [reply.text for reply in await ivy.say("hi")] == ["Done."]
    dropped, answered = ivy.rows("charges")
    assert dropped.state == "unanswered"
    assert dropped.microdollars > answered.microdollars


@pytest.mark.parametrize(
    ("status", "code", "advice"),
    [
        (401, None, "does not accept my key"),
        (429, "insufficient_quota", "out of credit"),
        (404, None, "does not exist"),
        (400, None, "rejected my request"),
    ],
)
async def test_a_providers_error_becomes_its_cause_and_fix(ivy, model, status, code, advice):
    model.will_fail(status, "Traceback sk-leak", code, times=2)

    [reply] = await ivy.say("hi")

    assert advice in reply.text
    assert "sk-leak" not in reply.text


async def test_an_unreachable_or_silent_model_is_named(ivy, model):
    await ivy.configure(model_timeout="1.5")
    await gateway.warm_up()
    for _try in range(9):
        model.will_wait()
    await ivy.say("hi")
    [silent] = await ivy.later(minutes=16)
    await ivy.configure(model_api_base=f"http://127.0.0.1:{free_port()}/v1")
    await ivy.say("hi")
    [unreachable] = await ivy.later(minutes=16)

    assert "did not answer in time" in silent.text
    assert "I cannot reach" in unreachable.text


async def test_a_call_that_found_no_secure_connection_is_free(ivy, model):
    await ivy.configure(model=PRICED, model_api_base=model.url.replace("http:", "https:"))

    await ivy.say("hi")
    [reply] = await ivy.later(minutes=16)

    assert ("I cannot reach" in reply.text, spent(ivy)) == (True, 0)


async def test_at_the_cap_there_is_one_notice_and_the_rest_keeps_working(ivy, model):
    await ivy.configure(model=PRICED, budget_daily="0.1")
    model.will_say("Dear.", usage=(120_000, 0))
    await ivy.say("hi")

    [notice], [short] = await ivy.say("more"), await ivy.say("please")
    await ivy.say("/remind in 5 minutes tea")
    _coming, briefing = await ivy.say("/brief")

    assert "cap of $0.10, so I make none until Sat 24 Oct 2026, 00:00" in notice.text
    assert short.text == "I cannot answer that before Sat 24 Oct 2026, 00:00; see /cost."
    assert "tea" in briefing.text
    assert [message.text for message in await ivy.later(minutes=5)] == ["⏰ tea"]
    assert len(model.requests) == 1
    await ivy.at("2026-10-24T00:01+02:00")
    assert [reply.text for reply in await ivy.say("now?")] == ["Done."]


async def test_the_monthly_cap_outlasts_the_day(ivy, model):
    await ivy.configure(model=PRICED, budget_monthly="0.1")
    model.will_say("Dear.", usage=(120_000, 0))
    await ivy.say("hi")
    await ivy.later(days=2)

    [notice] = await ivy.say("more")

    assert "until Sun 1 Nov 2026, 00:00" in notice.text
    assert "IVY_BUDGET_MONTHLY" in notice.text


async def test_an_unpriced_model_is_capped_in_tokens(ivy, model):
    await ivy.configure(budget_daily_tokens="20000")
    model.will_say("Long.", usage=(15_000, 100))
    await ivy.say("hi")

    [notice] = await ivy.say("more")

    assert "cap of 20,000 tokens" in notice.text
    assert len(model.requests) == 1


async def test_three_runs_starting_with_cents_left_do_not_break_the_cap(ivy, model):
    await ivy.configure(model=PRICED, budget_daily="0.03")
    thinking = model.will_wait()
    model.will_say("The most it may say.", usage=(10, SHORT_ANSWER))
    with ivy.core.write() as tx:
        three = [Run(ivy.core, runs.start(tx, "test")) for _run in range(3)]
    prompt = [Entry("user", "hi")]

    calls = [
        asyncio.create_task(gateway.complete(run, ivy.core.settings, Tier.FAST, prompt))
        for run in three
    ]
    await until(lambda: sum(call.done() for call in calls) == 2)
    thinking.open()

    results = await asyncio.gather(*calls)
    assert sorted(type(result).__name__ for result in results) == [
        budget.CapReached.__name__,
        budget.CapReached.__name__,
        Completion.__name__,
    ]
    assert 0.018 < spent(ivy) <= 0.03


async def test_background_work_leaves_a_share_of_the_cap_for_chat(ivy, model, telegram):
    await ivy.configure(model=PRICED, budget_daily="0.025")

    await ivy.say("/brief")

    assert model.requests == []
    assert any(text.startswith("Background work has used its share") for text in telegram.texts)
    assert [reply.text for reply in await ivy.say("hi")] == ["Done."]


async def test_a_cap_that_only_stops_the_deep_model_says_so(ivy, model):
    await ivy.configure(model=PRICED, model_deep="openai/gpt-5.5", budget_daily="0.05")

    [refusal] = await ivy.say("/deep think")

    assert refusal.text.startswith("What is left of your cap is too little for a stronger model")
    assert [reply.text for reply in await ivy.say("hi")] == ["Done."]
