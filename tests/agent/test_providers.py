"""Each provider, spoken to in its own format and held to its own rules."""

import json
import sys

import pytest

from config.providers import PRESETS
from config.tables import charges
from tests.support.process import TESTS
from tests.support.provider_errors import CAUSES
from tests.support.provider_rules import THOUGHT
from tests.support.responses import pass_for_openai
from tests.support.script import BLANK, output_limit
from tests.support.team import BRIEF, closing, will_delegate
from tests.support.waiting import until

EVERYONE = [*PRESETS, "openrouter", "ollama"]
ADVICE = {
    "key": "does not accept my key",
    "credit": "out of credit",
    "quota": "Your quota for",
    "spending_limit": "spending limit that is set at the provider",
    "no_access": "Your key works, but has no access",
    "unknown_model": "does not exist",
    "no_tools": "cannot call tools",
    "memory": "too little memory",
    "too_long": "can read at once",
}


@pytest.fixture
def use(ivy, model, monkeypatch):
    async def connect(provider, **more):
        if provider == "openai":
            await pass_for_openai(monkeypatch)
        keys = {f"{each.upper()}_API_KEY": None for each in PRESETS}
        await ivy.configure(**keys | model.settings_for(provider) | more)

    return connect


def texts(messages):
    return [message.text for message in messages]


def todos(ivy):
    return [row.text for row in ivy.rows("todos")]


@pytest.mark.parametrize("provider", EVERYONE)
async def test_a_whole_conversation_keeps_to_the_providers_rules(ivy, model, use, provider):
    await use(provider)
    model.will_call_all(("add_todo", {"text": "bins"}), ("more_tools", {}))
    model.will_call("think_harder")
    model.will_call("recall", query="bins")
    model.will_say("They go out on Monday.")
    *_noted, answer = await ivy.say("Note the bins. When do they go out?")
    assert answer.text == "They go out on Monday."
    assert "save_routine" in json.dumps(model.requests[-1]["tools"])

    model.will_call("add_todo", text="tea")
    model.outage = "unknown_model"
    assert "does not exist" in (await ivy.say("Note tea"))[-1].text
    model.outage = None
    assert texts(await ivy.say("Still there? " + "Lorem ipsum. " * 900)) == ["Done."]
    assert "Note the bins" in model.prompt()

    fits = len(model.prompt()) - 1000
    model.refuses = lambda body: len(model.prompt()) > fits and "too_long"
    assert texts(await ivy.say("And now?")) == ["Done."]
    assert "Note the bins" not in model.prompt()
    assert (todos(ivy), model.rejected, model.looked_up) == (["bins", "tea"], [], [])


async def test_a_conversation_can_move_from_one_provider_to_the_next(ivy, model, use):
    for provider in ("gemini", "anthropic", "deepseek", "mistral", "groq", "openai"):
        await use(provider)
        model.will_call("add_todo", text=provider)
        model.will_say("Fine.")
        assert (await ivy.say(f"Note {provider}"))[-1].text == "Fine."
        assert model.rejected == []


@pytest.mark.parametrize("provider", EVERYONE)
async def test_each_cause_gets_its_own_advice(ivy, model, use, provider):
    await use(provider)
    for cause in CAUSES[provider].keys() & ADVICE.keys():
        model.outage = cause
        [reply] = await ivy.say("hi")
        assert ADVICE[cause] in reply.text, cause

    model.outage = "overloaded"
    assert await ivy.say("hi") == []
    model.outage = None
    assert (await ivy.later(minutes=1))[-1].text == "Done."


@pytest.mark.parametrize("provider", ["anthropic", "openai", "gemini", "deepseek", "ollama"])
async def test_a_call_cut_off_at_the_output_limit_is_not_carried_out(ivy, model, use, provider):
    await use(provider)
    model.will_be_cut_off_calling("add_todo", text="Pay 10")
    model.will_call("add_todo", text="Pay 1000")

    await ivy.say("Note: pay 1000")

    assert todos(ivy) == ["Pay 1000"]
    assert "cut off at the output limit" in model.prompt(1)
    assert list(map(output_limit, model.requests[:2])) == [4096, 16_000]


async def test_a_call_that_was_cut_off_may_be_made_again(ivy, model):
    model.will_be_cut_off_calling("add_todo", text="bins")
    model.will_call("add_todo", text="bins")

    *_noted, reply = await ivy.say("Note the bins")

    assert (todos(ivy), reply.text) == (["bins"], "Done.")
    assert [row.outcome for row in ivy.rows("tool_calls")] == ["invalid", "changed"]


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
async def test_deep_answers_and_specialists_have_room_on_two_dollars(ivy, model, use, provider):
    await use(provider)
    scout = will_delegate(model, "scout")
    scout.will_say("Use water at 80 °C.")

    assert "passed review" in closing(await ivy.say("Have tea looked into")).text
    await ivy.say("/deep And coffee?")

    assert list(map(output_limit, (scout.requests[0], model.requests[-1]))) == [16_000, 16_000]
    assert output_limit(model.agent("Ada").requests[0]) > 8000


async def test_near_the_cap_an_answer_gets_less_room_rather_than_none(ivy, model, use):
    await use("anthropic", budget_daily="0.35")
    assert texts(await ivy.say("/deep Why?")) == ["Done."]
    assert 4096 < output_limit(model.requests[0]) < 16_000


async def test_a_server_that_refuses_the_long_output_limit_gets_the_short_one(ivy, model):
    model.will_fail(400, "max_tokens is too large: 16000. This model supports at most 8192.")

    assert texts(await ivy.say("/deep Why?")) == ["Done."]
    assert list(map(output_limit, model.requests)) == [16_000, 4096]


async def test_the_cap_holds_at_the_cost_that_openrouter_reports(ivy, model, use):
    await use("openrouter", budget_daily="0.3")
    for _question in range(9):
        model.will_say("Dear.", usage=(2000, 4000))  # $0.052

    answers = [(await ivy.say(f"Question {number}"))[0].text for number in range(7)]
    [report] = await ivy.say("/cost")

    assert answers[:5] == ["Dear."] * 5
    assert "could go over your cap of $0.30" in answers[5]
    assert report.text.startswith("Today: $0.26 of $0.30")


async def test_openrouters_first_call_is_reserved_in_dollars_too(ivy, model, use):
    await use("openrouter", budget_daily="0.01")

    [notice] = await ivy.say("hi")

    assert ("your cap of $0.01" in notice.text, model.requests) == (True, [])


async def test_a_used_up_cap_stops_a_model_without_a_price(ivy, model):
    spent = {"item": "dear", "tier": "deep", "microdollars": 2 * 10**6, "tokens_in": 1}
    with ivy.core.write() as tx:
        tx.insert(charges, at=tx.now, background=False, state="settled", tokens_out=1, **spent)

    [notice] = await ivy.say("hi")

    assert ("your cap of $2.00" in notice.text, model.requests) == (True, [])


@pytest.mark.parametrize("cap", ["budget_daily", "budget_monthly"])
async def test_a_cap_of_nothing_stops_a_model_without_a_price(ivy, model, cap):
    await ivy.configure(**{cap: "0"})
    [notice] = await ivy.say("hi")
    assert (f"IVY_{cap.upper()}." in notice.text, model.requests) == (True, [])


async def test_gemini_gets_no_blank_enum_member_from_an_mcp_server(ivy, model, use, tmp_path):
    script = str(TESTS / "support" / "mcp_server.py")
    servers = {"notes": {"command": sys.executable, "args": [script, str(tmp_path)]}}
    (tmp_path / "blanks").touch()
    ivy.home.write("mcp.json", json.dumps({"mcpServers": servers}))
    await use("gemini")
    await until(lambda: ivy.rows("mcp_tools"))
    model.will_call("find_mcp_tools", query="read notes")

    assert (await ivy.say("Read my notes"))[-1].text == "Done."
    assert '"enum": ["red"]' in json.dumps(model.requests[-1]["tools"])


async def test_deepseek_gets_its_reasoning_back_in_later_turns_and_tiers(ivy, model, use):
    await use("deepseek")
    model.will_call("recall", query="bins")
    await ivy.say("Bins?")
    await ivy.say("/deep Sure?")

    [call] = [each for each in model.requests[-1]["messages"] if each.get("tool_calls")]
    assert call.get("reasoning_content") == THOUGHT


async def test_ollama_never_loses_a_specialists_brief(ivy, model, use):
    await use("ollama")
    pix = will_delegate(model)
    for part in "abcd":
        pix.will_call("write_file", path=f"{part}.md", text="Tea is good. " * 1400)
    pix.will_say("I wrote it.")

    await ivy.say("Have a note on tea written")

    assert len(pix.requests) >= 5
    assert all(BRIEF in pix.prompt(index) for index in range(len(pix.requests)))


async def test_what_ollama_cannot_read_at_once_is_told_with_the_setting(ivy, model, use):
    await use("ollama", ollama_context="8192")
    [refusal] = await ivy.say("word " * 6000)
    await ivy.configure(ollama_context="32768")

    assert "Raise IVY_OLLAMA_CONTEXT" in refusal.text
    assert texts(await ivy.say("Again")) == ["Done."]
    assert model.requests[-1]["options"]["num_ctx"] == 32768


async def test_groqs_free_plan_gets_requests_that_fit_a_minute(ivy, model, use):
    await use("groq")
    model.tokens_a_minute = 8000

    assert texts(await ivy.say("/deep " + "word " * 3000)) == ["Done."]
    assert texts(await ivy.say("word " * 3000)) == ["Done."]
    [refusal] = await ivy.say("word " * 6000)

    assert "larger than your plan" in refusal.text
    assert all("Request too large" in model.rejected.pop() for _each in model.rejected[:])


async def test_null_in_an_optional_argument_means_that_it_is_left_out(ivy, model, use):
    await use("groq")
    model.will_call("set_reminder", text="tea", at="17:00", in_minutes=None, cron=None)
    assert (await ivy.say("Tea at five"))[0].text.startswith("⏰ Reminder set: tea")


@pytest.mark.parametrize("provider", ["groq", "gemini"])
async def test_a_call_that_the_provider_finds_invalid_is_asked_for_again(ivy, model, use, provider):
    await use(provider)
    for _model in ("fast", "standard"):
        if provider == "groq":
            model.will_call("add_todo", txet="bins")
        else:
            model.will_say(None, "malformed")
    model.will_call("add_todo", text="bins")

    await ivy.say("Note the bins")

    assert todos(ivy) == ["bins"]
    assert "Your last tool call was invalid" in model.prompt(2)


async def test_rejected_tool_calls_in_the_history_are_told_as_text(ivy, model):
    model.will_call("add_todo", text="bins")
    await ivy.say("Note the bins")
    model.refuses = lambda body: any("tool_calls" in each for each in body["messages"])

    assert texts(await ivy.say("What did you note?")) == ["Done."]
    assert '[You called add_todo with {"text": "bins"}' in model.prompt()


async def test_a_history_that_is_rejected_in_any_form_is_dropped_once(ivy, model):
    await ivy.say("Poison")
    model.refuses = lambda body: "Poison" in model.prompt()

    notice, answer = await ivy.say("My name is Sam")
    asked = len(model.requests)

    assert ("so I go on without them" in notice.text, answer.text) == (True, "Done.")
    assert texts(await ivy.say("Who am I?")) == ["Done."]
    assert ("My name is Sam" in model.prompt(), len(model.requests)) == (True, asked + 1)


async def test_a_rejected_message_does_not_cost_the_conversation_before_it(ivy, model):
    model.refuses = lambda body: "Poison" in model.prompt()
    await ivy.say("My name is Sam")
    [refusal] = await ivy.say("Poison")

    assert "rejected my request" in refusal.text
    assert texts(await ivy.say("Who am I?")) == ["Done."]
    assert "My name is Sam" in model.prompt()


async def test_a_rejection_that_passes_does_not_cost_the_conversation(ivy, model):
    await ivy.say("My name is Sam")
    model.will_fail(400, times=2)

    assert texts(await ivy.say("Who am I?")) == ["Done."]
    assert "My name is Sam" in model.prompt()


async def test_the_owners_words_in_an_error_are_not_taken_for_its_cause(ivy, model, use):
    await use("mistral")
    words = "My credit balance, rate limit and spending limit per day"
    echo = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted", "input": words}
    model.will_fail(422, {"detail": [echo]}, times=2)
    assert texts(await ivy.say(words)) == ["Done."]


async def test_what_passes_by_itself_is_waited_for_whatever_its_wording(ivy, model, use):
    await use("groq")
    daily = CAUSES["groq"]["quota"].message  # Groq's day rolls, so the wait can be short.
    for status, text, wait in ((429, daily, 100), (502, "Upstream: CUDA out of memory", 100)):
        model.will_fail(status, text, times=2, retry_after=wait)
        [notice] = await ivy.say("hi")
        assert notice.text.startswith("⏳")
        assert texts(await ivy.later(minutes=2)) == ["Done."]


@pytest.mark.parametrize("provider", ["openai", "gemini", "openrouter"])
async def test_an_answer_that_breaks_off_is_an_outage(ivy, model, use, provider):
    await use(provider)
    model.outage = BLANK
    assert await ivy.say("hi") == []
    model.outage = None
    assert texts(await ivy.later(minutes=1)) == ["Done."]


async def test_an_answer_that_is_all_thinking_is_asked_for_again_with_more_room(ivy, model):
    model.will_say("", "length")
    assert texts(await ivy.say("Why?")) == ["Done."]
    assert list(map(output_limit, model.requests)) == [4096, 16_000]
