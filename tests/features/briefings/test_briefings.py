"""Briefings, made by a real RQ worker. The clock starts on Friday 2026-10-23, 12:00, Berlin."""

import asyncio

import psutil
import pytest

from bot.scheduler import jobs
from bot.scheduler.job_type import Lane
from guard.payloads import Kind
from tests.support.waiting import until

SATURDAY = "☀️ Morning briefing – Sat 24 Oct 2026"
LISTED = "Today's reminders\n\n1. 10:00 – Dentist\n2. 14:00 – Piano lesson"


@pytest.fixture(autouse=True)
async def briefings_on(ivy):
    await ivy.configure(briefing_morning="09:00")
    await ivy.say("/remind tomorrow 10:00 Dentist")
    await ivy.say("/remind tomorrow 14:00 Piano lesson")


async def test_code_lists_and_the_model_sets_the_tone(ivy, model):
    model.will_say('{"greeting": "Morning, Sam!"}')

    [briefing] = await ivy.at("2026-10-24T09:00+02:00")

    assert briefing.text == f"{SATURDAY}\n\nMorning, Sam!\n\n{LISTED}"
    assert "Briefings, openai/stand-in: price unknown (1 call" in (await ivy.say("/cost"))[0].text


async def test_the_owners_rules_on_style_are_heeded_but_remove_no_section(ivy, model):
    rule = "Always put priorities first in briefings, without emoji, and end with Ahoy"
    model.will_call_all(("remember", {"text": rule}), ("set_priorities", {"items": ["Tax"]}))
    await ivy.say(rule)
    model.will_say('{"sections": [2, 2, 9], "emoji": false, "closing": "Ahoy"}')

    [briefing] = await ivy.at("2026-10-24T09:00+02:00")

    assert rule in model.prompt()
    assert briefing.text.startswith("Morning briefing – Sat 24 Oct 2026\n\nPriorities\n\n1. Tax")
    assert LISTED in briefing.text
    assert briefing.text.endswith("\n\nAhoy")


@pytest.mark.parametrize("trouble", ["no model", "down", "cut off", "empty", "promises", "omits"])
async def test_the_plain_version_goes_out_if_the_model_cannot(ivy, model, trouble):
    match trouble:
        case "no model":
            await ivy.configure(model=None)
        case "down":
            model.outage = 503
        case "cut off":
            model.will_say("Morning! Den", finish_reason="length")
        case "empty":
            model.will_say("<think>hmm")
        case "promises":
            model.will_say("10:00 and 14:00. I'll get back to you about the flights.")
        case "omits":
            model.will_say("Just piano at 14:00, enjoy!")

    [briefing] = await ivy.at("2026-10-24T09:00+02:00")

    assert briefing.text == f"{SATURDAY}\n\n{LISTED}"


async def test_an_expired_key_is_named_once(ivy, model):
    await ivy.configure(model_api_key="expired", briefing_evening="09:30")

    sent = await ivy.at("2026-10-24T09:00+02:00") + await ivy.later(minutes=31)

    assert sum("does not accept my key" in message.text for message in sent) == 1
    assert sum("briefing –" in message.text for message in sent) == 2


async def test_one_briefing_however_long_it_takes_and_whoever_asks(ivy, model, telegram):
    thinking = model.will_wait()
    ivy.clock.set("2026-10-24T09:00+02:00")
    await until(lambda: thinking.reached)
    ivy.clock.advance(minutes=3)
    telegram.write("/brief morning")
    await until(lambda: "Morning briefing: on its way." in telegram.texts)
    await ivy.after(thinking.open)

    [answer] = await ivy.say("/brief")

    assert sum(text.startswith(SATURDAY) for text in telegram.texts) == 1
    assert answer.text.startswith("Morning briefing: already sent today at 09:03.")
    assert "Dentist" in answer.text
    assert len(model.requests) == 1


async def test_a_worker_is_lost_by_its_silence_and_not_by_its_clock(ivy, model, monkeypatch):
    thinking = model.will_wait()
    ivy.clock.set("2026-10-24T09:00+02:00")
    await until(lambda: thinking.reached)
    [job] = ivy.rows("jobs", state="running")
    rq = jobs.queue(ivy.core, ivy.redis(), Lane.JOBS)
    [key] = ivy.redis().keys(f"rq:job:{rq.name}-{job.id}-1")

    ivy.redis().hset(key, "last_heartbeat", "2020-01-01T00:00:00.000000Z")
    assert jobs.keep_on_queue(rq, job) is None
    monkeypatch.setattr(jobs, "_LONGEST_SILENCE", 0)
    assert jobs.keep_on_queue(rq, job) is jobs.WorkerLoss.CRASH


@pytest.mark.parametrize("mishap", ["restart", "job killed", "redis wiped", "redis killed"])
@pytest.mark.processes
async def test_one_briefing_through_a_mishap_while_it_is_made(ivy, model, telegram, mishap):
    thinking = model.will_wait()
    ivy.clock.set("2026-10-24T09:00+02:00")
    await until(lambda: thinking.reached)

    if mishap == "restart":
        await ivy.restart()
    elif mishap == "job killed":
        ivy.kill_job()
    elif mishap == "redis killed":  # Which ends the worker, if it finds Redis gone.
        psutil.Process(ivy.redis().info()["process_id"]).kill()
        ivy.workers["jobs", 0].kill()
    else:
        ivy.redis().flushall()
        await until(lambda: ivy.rows("runs", outcome="interrupted"))
        thinking.open()  # The orphan wakes up, and is fenced out.
    await ivy.settle()

    assert sum(text.startswith(SATURDAY) for text in telegram.texts) == 1
    assert [(job.state, job.attempt) for job in ivy.rows("jobs")] == [("done", 2)]
    assert len(ivy.rows("audit", event="job_crashed")) == (mishap == "job killed")


async def test_a_worker_that_is_slow_to_stop_has_not_crashed(ivy, model, monkeypatch):
    keep_a_worker = ivy._keep_a_worker

    async def slow_to_stop(lane, number):
        try:
            await keep_a_worker(lane, number)
        finally:
            for _round in range(50):  # In each, Ivy's loops may look at the clock and at Redis.
                await ivy.next_tick()
                await asyncio.to_thread(ivy.redis().ping)

    monkeypatch.setattr(ivy, "_keep_a_worker", slow_to_stop)
    await ivy.restart()
    thinking = model.will_wait()
    ivy.clock.set("2026-10-24T09:00+02:00")
    await until(lambda: thinking.reached)

    await ivy.restart()

    assert [(job.state, job.attempt) for job in ivy.rows("jobs")] == [("done", 2)]
    assert ivy.rows("audit", event="job_crashed") == []


async def test_after_downtime_the_briefing_is_made_afresh_and_marked_late(ivy):
    await ivy.configure(model=None)
    await ivy.at("2026-10-24T08:55+02:00")

    reminder, briefing = await ivy.restart(hours=2, minutes=35)

    assert reminder.text.endswith("⏰ Dentist")
    assert briefing.text.startswith(f"Late: this was due Sat 24 Oct 2026, 09:00.\n\n{SATURDAY}")
    assert "1. 14:00 – Piano lesson\n\nNot ticked off\n\n• Dentist" in briefing.text


async def test_after_three_days_down_older_briefings_are_recorded_as_skipped(ivy):
    await ivy.configure(briefing_evening="19:00")

    sent = await ivy.restart(days=3)

    assert sum("briefing –" in message.text for message in sent) == 1
    jobs = [(job.key, job.state) for job in ivy.rows("jobs")]
    assert jobs[-1] == ("briefing:morning:2026-10-26", "done")
    assert [state for _key, state in jobs[:-1]] == ["skipped"] * 5


async def test_ran_and_delivered_are_separate(ivy, telegram):
    telegram.fail("sendMessage", 400, times=2, when=lambda call: "briefing –" in call["text"])
    await ivy.at("2026-10-24T09:00+02:00")

    [answer] = await ivy.say("/brief")

    assert [job.state for job in ivy.rows("jobs")] == ["done"]
    assert answer.text.startswith(
        "Morning briefing: made today at 09:00, but it did not reach you."
    )


async def test_the_evening_briefing_has_results_cards_spend_and_what_was_held(ivy, model):
    await ivy.configure(model="openai/gpt-5.4-mini", briefing_evening="19:00")
    model.will_call("draft_email", to="ines@example.com", subject="Lunch", body="Noon?")
    await ivy.say("draft it")
    await ivy.say("/remind 13:00 Bins")
    await ivy.tap((await ivy.later(hours=1))[0], "Done")
    assert await ivy.post(Kind.UNPROMPTED, "The parcel is late.") == []
    model.outage = 503

    [briefing] = await ivy.at("2026-10-23T19:00+02:00")

    for expected in (
        "1. tomorrow 10:00 – Dentist",
        "Waiting for your tap\n\n• Mail to ines@example.com: “Lunch”",
        "Done today\n\n• Bins",
        "Spent today: $0.00",
        "Held back for you\n\n13:00\nThe parcel is late.",
    ):
        assert expected in briefing.text
    assert await ivy.later(hours=2) == []


async def test_a_reply_to_a_briefing_is_understood_after_a_restart(ivy, model):
    await ivy.at("2026-10-24T09:00+02:00")
    await ivy.restart(minutes=5)

    await ivy.say("move the second one to 3")

    assert "2. 14:00 – Piano lesson" in model.prompt()
    assert "Reminder #2 Piano lesson – Sat 24 Oct 2026, 14:00" in model.prompt()


async def test_a_quoted_old_briefing_comes_with_the_objects_it_named(ivy, model):
    [briefing] = await ivy.at("2026-10-24T09:00+02:00")
    await ivy.at("2026-10-25T08:00+01:00")
    await ivy.say("/new")

    await ivy.say("set the second one again", reply_to=briefing)

    assert "In reply to your message of Sat 2026-10-24 09:00" in model.prompt()
    assert "2. 14:00 – Piano lesson" in model.prompt()
    assert "Reminder #2 Piano lesson – Sat 24 Oct 2026, 14:00 (fired)" in model.prompt()


async def test_an_idle_day_costs_the_briefings_and_nothing_else(ivy, model):
    await ivy.configure(briefing_evening="19:00")

    for _hour in range(24):
        await ivy.later(hours=1)

    assert [run.agent for run in ivy.rows("runs")] == ["briefing", "briefing"]
    assert len(model.requests) == 2
