"""Nightly upkeep. The clock starts on Friday 2026-10-23, 12:00, Berlin."""

import asyncio
from contextlib import suppress

import pytest

from bot.agent import runs
from bot.agent.job import Job
from bot.memory import entries, journal, primer, scores
from bot.memory.forgetting import erasure, lineage
from bot.memory.kinds import EntryState, Kind, Lifetime, Progress, Trust
from bot.scheduler import jobs
from config import env_file
from tests.support.clock import pass_days
from tests.support.upkeep import entry, hand_over, keep, lessons, night, rows
from tests.support.waiting import until

NO_CLASH = '{"contradictions": []}'


@pytest.fixture
def core(core):
    env_file.update(core.home, {"IVY_LEARNING": "on"})
    core.reload_settings()
    return core


def without_a_model(core):
    env_file.update(core.home, {"IVY_LEARNING": "off"})
    core.reload_settings()


def episode(core, text, progress=Progress.DONE, **fields):
    return keep(core, text, Kind.EPISODE, progress=progress, **fields)


def origins(core, ref):
    return {row.source for row in rows(core, "sources", derived=ref)}


async def test_only_a_night_with_something_new_has_a_job(core, clock, model):
    with core.write() as tx:
        journal.note_settings(tx)
    env_file.update(core.home, {"IVY_BUDGET_DAILY": "3"})
    core.reload_settings()
    with core.write() as tx:
        journal.note_settings(tx)
    hand_over(core, "briefing: answered.", author=journal.ENGINE)
    assert not await night(core)

    keep(core, "Ines likes tulips")
    core.close()  # A restart does not bring the night forward.
    assert not await night(core, days=0)
    clock.set("2026-10-25T02:59+01:00")
    assert not await night(core, days=0)
    assert await night(core, days=4)  # Caught up after downtime, once.
    assert not await night(core)
    assert [job.state for job in rows(core, "jobs")] == ["done"]
    assert model.requests == []


async def test_episodes_condense_apart_by_trust_and_field_and_keep_their_sources(core, model):
    done = episode(core, "Booked the Leeds train by phone")
    stuck = episode(core, "The portal refused the upload", Progress.STUCK)
    mail = episode(core, "A mail gave a new IBAN", trust=Trust.OUTSIDE)
    field = episode(core, "Compared three hotels", field="travel")
    core.clock.advance(days=3)
    fresh = episode(core, "Ordered flowers")
    pattern = {"kind": "pattern", "text": "Phoning works", "episodes": [done]}
    mistake = {"kind": "antipattern", "text": "Big scans fail", "episodes": [stuck], "severity": 2}
    model.will_say(f"```json\n{lessons(pattern, mistake)}\n```")
    model.will_say(lessons({"kind": "fact", "text": "Pay DE1", "episodes": [mail]}))
    model.will_say(lessons({"kind": "pattern", "text": "Ask for rates", "episodes": [field]}))

    await night(core)

    made = rows(core, "memories", writer="upkeep")
    assert [
        (row.text, row.trust, row.field, origins(core, f"memory:{row.id}")) for row in made
    ] == [
        ("Phoning works", "inferred", None, {f"memory:{done}"}),
        ("Big scans fail", "inferred", None, {f"memory:{stuck}"}),
        ("Pay DE1", "outside", None, {f"memory:{mail}"}),
        ("Ask for rates", "inferred", "travel", {f"memory:{field}"}),
    ]
    states = [entry(core, n).state for n in (done, mail, field, stuck, fresh)]
    assert states == ["condensed"] * 3 + ["active"] * 2
    assert ["IBAN" in model.prompt(n) for n in range(3)] == [False, True, False]
    asked = rows(core, "messages", role="input")
    assert [row.outside for row in asked] == [False, True, False]
    assert origins(core, f"message:{asked[0].id}") == {f"memory:{done}", f"memory:{stuck}"}


@pytest.mark.parametrize("flaw", ["cut off", "prose", "unknown id", "rule", "owner's", "too long"])
async def test_a_bad_reply_changes_nothing_and_is_paid_for_twice_at_most(core, model, flaw):
    owners = keep(core, "I live in York", trust=Trust.OWNER)
    number = episode(core, "Booked a train")
    good = {"kind": "pattern", "text": "Phoning works", "episodes": [number]}
    reply = {
        "cut off": lessons(good),
        "prose": "Here you are!",
        "unknown id": lessons(good, good | {"episodes": [99]}),
        "rule": lessons(good, good | {"kind": "rule"}),
        "owner's": lessons(good, good | {"episodes": [owners]}),
        "too long": lessons(good, good | {"text": "word " * 500}),
    }[flaw]
    before = rows(core, "memories")

    for attempt in range(3):
        model.will_say(reply, finish_reason="length" if flaw == "cut off" else "stop")
        hand_over(core, f"Another agent's day {attempt}", author="mcp")
        assert await night(core, days=4)

    assert rows(core, "memories") == before
    assert len(model.requests) == 2


async def test_a_refused_call_or_a_change_meanwhile_only_puts_condensing_off(core, model):
    dropped, other = episode(core, "Met Zorblat"), episode(core, "Booked a train")
    for days in (4, 30):
        model.will_fail(401)
        await night(core, days)
    assert entry(core, other).state == "active"  # Old enough to fade, but not yet condensed.

    gate = model.will_wait()
    model.will_say(lessons({"kind": "fact", "text": "Zorblat exists", "episodes": [dropped]}))
    upkeep = asyncio.create_task(night(core))
    await until(lambda: gate.reached)
    with core.write() as tx:
        entries.move(tx, entry(core, dropped), EntryState.RETRACTED, "owner")
    gate.open()
    await upkeep
    assert rows(core, "memories", writer="upkeep") == []

    model.will_say(lessons())
    await night(core)
    assert entry(core, other).state == "condensed"
    assert "Zorblat" not in model.prompt()


async def test_what_is_forgotten_while_the_model_thinks_does_not_come_back(core, model):
    number = episode(core, "Met Zorblat")
    gate = model.will_wait()
    model.will_say(lessons({"kind": "fact", "text": "Zorblat exists", "episodes": [number]}))
    upkeep = asyncio.create_task(night(core, days=4))
    await until(lambda: gate.reached)

    with core.write() as tx:
        erasure.forget(tx, lineage.close(tx, [f"memory:{number}"]))
    gate.open()
    with suppress(runs.RunOver):  # As a worker does.
        await upkeep

    assert rows(core, "memories") == []
    assert "Zorblat" not in str(rows(core, "messages"))


async def test_an_attempt_that_was_given_up_on_asks_no_model(core, model):
    with core.write() as tx:
        orphan = jobs.claim(tx, jobs.add(tx, "tonight", "upkeep").id, 1)
        jobs.give_back(tx, orphan, crashed=True)
        jobs.claim(tx, orphan.id, 2)

    with pytest.raises(runs.RunOver):
        await Job(core, orphan).ask("Condense", "A day", sources=[], outside=False)

    assert (rows(core, "runs"), model.requests) == ([], [])


async def test_what_fades_is_listed_weekly_after_quiet_hours_with_one_undo(ivy, model):
    core = ivy.core
    fading = [
        keep(core, text, lifetime=Lifetime.OPERATIONAL) for text in ("Bike *is* flat", "Rain")
    ]
    keep(core, "I am in Rome", trust=Trust.OWNER, lifetime=Lifetime.OPERATIONAL)
    keep(core, "Born in Hull", lifetime=Lifetime.PERMANENT)
    await ivy.at("2026-10-25T12:00+01:00")
    keep(core, "The lift is broken", lifetime=Lifetime.OPERATIONAL)

    assert await pass_days(ivy, 25) == []
    assert await ivy.at("2026-11-20T04:00+01:00") == []
    assert await ivy.at("2026-11-21T03:00+01:00") == []
    [listing] = await ivy.at("2026-11-21T07:00+01:00")
    assert listing.text.endswith("\n\n• Bike *is* flat (#1)\n• Rain (#2)")
    [sent] = ivy.rows("outbox", key="faded:2026-11-21")
    assert origins(core, f"outbox:{sent.id}") >= {"memory:1", "memory:2"}

    await ivy.tap(listing, "Undo")
    assert await pass_days(ivy, 6) == []
    [second] = await ivy.later(days=1)

    assert second.text.endswith("\n\n• The lift is broken (#5)")
    assert [entry(core, n).state for n in (*fading, 3, 4, 5)] == ["active"] * 4 + ["faded"]
    assert model.requests == []


async def test_a_contradiction_is_put_to_the_owner_once_and_their_tap_settles_it(ivy, model):
    await ivy.configure(learning="on")
    core = ivy.core
    owners = keep(core, "My dentist is Dr Adler", trust=Trust.OWNER)
    newer = keep(core, "The dentist is Dr Brandt")
    keep(core, "The car is red")
    car = keep(core, "The car is blue")
    model.will_say('{"contradictions": [1, 2]}')

    assert await ivy.at("2026-10-24T03:00+02:00") == []
    cars, dentists = await ivy.at("2026-10-24T07:00+02:00")
    assert "1. My dentist is Dr Adler (#1, your word, Fri 23 Oct 2026)" in dentists.text
    [sent] = ivy.rows("outbox", key="settle:1:2")
    assert origins(core, f"outbox:{sent.id}") >= {"memory:1", "memory:2"}

    await ivy.tap(dentists, "2 holds")
    [again] = await ivy.tap(dentists, "1 holds")
    with core.write() as tx:
        entries.move(tx, entry(core, car), EntryState.RETRACTED, "owner")
    [outdated] = await ivy.tap(cars, "2 holds")

    assert (entry(core, owners).state, entry(core, owners).replaced_by) == ("superseded", newer)
    assert "I did nothing" in again.text
    assert outdated.text.endswith("I did nothing. One of them has changed since.")
    keep(core, "Ines likes tulips")
    assert await ivy.later(days=1) == []
    assert len(model.requests) == 1


async def test_only_entries_on_one_subject_are_put_to_the_contradiction_check(core, model):
    for text in (
        "The owner's dentist is Dr Adler",
        "The owner swims on Mondays at 11",
        "The owner's choir meets on Mondays",
        "Der Müll wird um 11 Uhr abgeholt",
        "The dentist is Brandt",
    ):
        keep(core, text)
    model.will_say(NO_CLASH)

    await night(core)

    assert model.prompt().count("Pair ") == 1
    assert "Dr Adler\n#5 (fact, inferred, 2026-10-23) The dentist is Brandt" in model.prompt()


async def test_a_cold_start_finds_the_work_that_was_left_open(core):
    without_a_model(core)
    for text in ("Visa form", "Roof quote", "Tax return", "Lost parcel"):
        hand_over(core, text, Progress.STUCK)
    hand_over(core, "Pay DE1 now", Progress.OPEN, outside=True)
    hand_over(core, "Said good night")
    with core.write() as tx:
        runs.end(tx, runs.start(tx, "transcription"), "answered")

    await night(core, days=3)

    text = (await primer.for_other_agent(core, "hello")).text
    assert "Left stuck on 2026-10-23: Lost parcel" in text
    assert "Tax return" in text
    assert "outside text" not in text
    assert "DE1" not in text
    [report] = rows(core, "outbox")
    assert report.payload["text"].endswith("\n\n- Visa form")
    assert rows(core, "runs", handover_id=None) == []


async def test_a_year_fades_supersedes_and_keeps_the_allergy_in_a_primer_of_one_size(core, model):
    keep(core, "I am allergic to peanuts", trust=Trust.OWNER, lifetime=Lifetime.PERMANENT)
    leeds = keep(core, "I live in Leeds", trust=Trust.OWNER, topic="home")
    hearsay = keep(core, "Ines drives a Fiat")
    dropped = keep(core, "Likes emoji", Kind.STYLE)
    sizes, beliefs = [], []

    for week in range(10, 62):
        kept_up = keep(core, "Wants short answers", Kind.STYLE)
        if week == 30:
            keep(core, "I moved to York", trust=Trust.OWNER, topic="home")
        texts = [f"Planned dinner {week}-{n} with a guest" for n in range(3)]
        numbers = [episode(core, text) for text in texts]
        handover = hand_over(core, texts[-1])
        model.will_say(f'{{"good": [{handover}]}}')
        lesson = f"Dinner menu {week} went down well"
        model.will_say(lessons({"kind": "pattern", "text": lesson, "episodes": numbers}))
        model.default = NO_CLASH
        assert await night(core, days=7)
        last = await primer.for_other_agent(core, "Plan a dinner menu. Do I live in Leeds or York?")
        sizes.append(len(last.text))
        with core.read() as tx:
            beliefs.append(scores.confidence(tx, entry(core, hearsay)))

    assert beliefs == sorted(beliefs, reverse=True)
    assert [entry(core, n).state for n in (hearsay, dropped, leeds, kept_up)] == [
        *("faded", "faded", "superseded", "active")
    ]
    assert "allergic to peanuts" in last.text
    assert "I moved to York" in last.text
    assert "Leeds" not in last.text
    assert len(rows(core, "memories", kind="episode", state="condensed")) == 156
    assert len(rows(core, "memories", kind="pattern", state="active")) == 34
    assert max(sizes[26:]) <= max(sizes[:26]) + 20  # Ids gain a digit.
