"""Scores, ratings and the judge. The owner outranks every machine."""

import json
import sqlite3
from contextlib import closing

import pytest

from bot.memory import journal, ratings, scores
from bot.memory.kinds import Kind, Progress, Trust
from config import env_file
from tests.support.upkeep import entry, hand_over, keep, night, rows


@pytest.fixture
def core(core):
    env_file.update(core.home, {"IVY_LEARNING": "on"})
    core.reload_settings()
    return core


def score(core, pattern):
    with core.read() as tx:
        return scores.score(tx, entry(core, pattern))


def rate(core, subject, good):
    with core.write() as tx:
        ratings.rate(tx, subject, good=good)


def standing(core):
    with core.read() as tx:
        return ratings.judge_standing(tx)


async def test_the_evening_briefing_asks_for_one_rating(ivy, model):
    await ivy.configure(briefing_evening="19:00", model=None)
    asked = hand_over(ivy.core, "Booked the *early* train")
    rate(ivy.core, f"journal:{hand_over(ivy.core, 'Rated already')}", good=True)
    hand_over(ivy.core, "From a receipt", author=journal.ENGINE)

    [briefing] = await ivy.at("2026-10-23T19:00+02:00")
    assert briefing.text.endswith("Did this go well?\nBooked the *early* train")

    await ivy.tap(briefing, "👍 Good")
    [repeated] = await ivy.tap(briefing, "👍 Good")
    await ivy.tap(briefing, "👎 Not good")

    assert repeated.text == "👍 You rated this good."
    assert briefing.text.endswith("👎 You rated this not good.")
    assert [row.good for row in ivy.rows("ratings", subject=f"journal:{asked}")] == [False]
    [next_day] = await ivy.later(days=1)
    assert "go well" not in next_day.text


async def test_a_pattern_is_scored_by_outcomes_and_goes_if_it_keeps_failing(core):
    failing, endorsed = (keep(core, text, Kind.PATTERN) for text in ("Send a fax", "Phone them"))
    assert score(core, failing) == 0.5
    progresses = [Progress.DONE, Progress.OPEN, *[Progress.STUCK] * 3]
    first, *_rest = [hand_over(core, "Work", p, [failing, endorsed], "mcp") for p in progresses]
    assert score(core, failing) == 0.25

    rate(core, f"journal:{first}", good=False)
    rate(core, f"memory:{endorsed}", good=True)
    await night(core)

    assert (score(core, failing), entry(core, failing).state) == (0, "faded")
    assert (score(core, endorsed), entry(core, endorsed).state) == (1, "active")


@pytest.mark.parametrize(
    ("owner", "judge", "said"),
    [
        ("+" * 10 + "-" * 10, "--" + "+" * 10 + "-" * 8, "counts: kappa 0.60, sample 20"),
        ("+" * 10 + "-" * 10, "---" + "+" * 9 + "-" * 8, "does not count: kappa 0.50"),
        ("+" * 10 + "-" * 9, "+" * 10 + "-" * 9, "does not count: kappa 1.00, sample 19"),
        ("+" * 20, "+" * 20, "does not count: it takes both good and bad ratings"),
    ],
)
async def test_the_judge_moves_scores_only_while_it_agrees(core, model, owner, judge, said):
    pattern = keep(core, "Phone them", Kind.PATTERN)
    verdicts = {"good": [], "bad": [doubted := hand_over(core, "Booked it", used=[pattern])]}
    for owners, judges in zip(owner, judge, strict=True):
        verdicts["good" if judges == "+" else "bad"].append(number := hand_over(core, "Work"))
        rate(core, f"journal:{number}", good=owners == "+")
    model.will_say(json.dumps(verdicts))

    await night(core)

    assert said in standing(core)
    assert score(core, pattern) == (0 if said.startswith("counts") else 1)
    assert len(model.requests) == 1
    assert model.prompt().count("(done): Work") == len(owner)
    rate(core, f"journal:{doubted}", good=True)
    assert score(core, pattern) == 1


async def test_agreement_is_measured_weekly_and_partial_verdicts_are_refused(core, model):
    first, second = hand_over(core, "One"), hand_over(core, "Two")
    rate(core, f"journal:{first}", good=True)
    model.will_say(json.dumps({"good": [first, second, 99]}))
    await night(core)
    assert rows(core, "ratings", rater="judge") == []

    model.will_say(json.dumps({"good": [first, second]}))
    keep(core, "Tulips")
    await night(core)
    assert "sample 0" in standing(core)
    keep(core, "Roses")
    await night(core, days=6)
    assert "sample 1" in standing(core)
    keep(core, "Lilies")
    await night(core, days=90)
    assert "sample 0" in standing(core)


def test_the_database_refuses_machine_writes_to_what_is_the_owners(core):
    keep(core, "I live in York", trust=Trust.OWNER)
    keep(core, "Ines drives a Fiat")
    rate(core, "journal:1", good=True)
    before = rows(core, "memories"), rows(core, "ratings")
    columns = "kind, text, severity, lifetime, writer, state, gist, times"
    columns += ", created_at, confirmed_at, changed_at"
    copy = f"INTO memories (id, trust, {columns}) SELECT %s, {columns} FROM memories WHERE id = 2"
    rating = "INTO ratings VALUES (%s, '2026-01-01', 'journal:%s', '%s', 0)"

    with closing(sqlite3.connect(core.home.data / "ivy.db", isolation_level=None)) as machine:
        for statement in (
            "UPDATE memories SET text = 'Leeds' WHERE id = 1",
            "UPDATE memories SET state = 'faded' WHERE id = 1",
            "UPDATE memories SET trust = 'owner' WHERE id = 2",
            "UPDATE OR REPLACE memories SET id = 1 WHERE id = 2",
            "DELETE FROM memories",
            "INSERT " + copy % "3, 'owner'",
            "INSERT OR REPLACE " + copy % "1, 'inferred'",
            "UPDATE ratings SET good = 0",
            "UPDATE ratings SET rater = 'judge'",
            "DELETE FROM ratings",
            "INSERT " + rating % (2, 2, "owner"),
            "INSERT OR REPLACE " + rating % (2, 1, "owner"),
            "INSERT OR REPLACE " + rating % (1, 1, "judge"),
        ):
            with pytest.raises(sqlite3.IntegrityError, match="only the owner"):
                machine.execute(statement)
        assert (rows(core, "memories"), rows(core, "ratings")) == before
        machine.execute("INSERT " + rating % (2, 1, "judge"))
        machine.execute("UPDATE memories SET state = 'faded' WHERE id = 2")
