"""Finding entries and messages by their words, their meaning and their time."""

import asyncio
from contextlib import closing
from datetime import date, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.memory import entries
from bot.memory.kinds import Trust
from bot.memory.search import finding, index, periods
from bot.memory.search.finding import Query
from bot.startup import attach_core
from config import env_file, tables
from config.errors import UserError
from tests.support import economy
from tests.support.script import Gate
from tests.support.terminal import Terminal
from tests.support.waiting import until

HOSTED = "openai/text-embedding-3-small"


def configure(core, **values):
    env_file.update(core.home, {f"IVY_{name.upper()}": value for name, value in values.items()})
    core.reload_settings()


def keep(core, *texts, **fields):
    with core.write() as tx:
        for text in texts:
            entries.keep(tx, entries.Draft(text, Trust.OWNER, "test", **fields), [])


def converse(core, *lines, days_ago=0):
    with core.write() as tx:
        at = tx.now - timedelta(days=days_ago)
        said = [index.Imported(line, at, *line.split(": ")) for line in lines]
        return index.add_imported(tx, "chat.jsonl", said)


async def found(core, text, **options):
    return [hit.text for hit in await finding.find(core, Query(text, **options))]


async def close(core, text):
    return [hit.text for hit in await finding.find(core, Query(text)) if hit.close]


def shortfall(core):
    with core.read() as tx:
        return finding.shortfall(tx)


async def embed(core):
    await index.embed_missing(core, lambda done, total: None)


async def test_only_what_fits_is_close_even_in_a_tiny_index(core):
    keep(core, "Lives in York", "Says thanks and hi to the good baker")

    assert await close(core, "where do I live?") == ["Lives in York"]
    assert await close(core, "Lorem ipsum dolor. " * 1600 + "Is York far?") == ["Lives in York"]
    for chatter in ("hi", "Thanks a lot!", "Guten Morgen", "What is 17 squared?"):
        assert await close(core, chatter) == []
    assert "keywords alone" in shortfall(core)


async def test_words_are_found_in_other_forms_and_in_every_part_of_an_entry(core):
    dentist, houses = "Der Zahnarzttermin ist bei Dr. Müller", "Sie hat die Häuser verkauft"
    keep(core, dentist, houses)
    keep(core, "Uses Postgres", reason="Backups", about=["Ines"], topic="database", field="coder")

    for question in ("Wann ist mein Termin?", "Zahnarzt", "mueller", "Who is the Muller I know?"):
        assert await found(core, question) == [dentist]
    assert await found(core, "Wer will das Haus verkaufen?") == [houses]
    for question in ("backup", "Ines", "databases"):
        assert await found(core, f"{question} Zahnarzt", field="coder") == [
            "Uses Postgres\nBackups"
        ]


@settings(max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.text() | st.sampled_from(['"', "a AND (", "NEAR(x*", "\0\ud800", "31.02.2026", "_"]))
def test_any_text_is_a_safe_query(core, text):
    with core.read() as tx:
        assert finding.by_words(tx, Query(text)) == []


async def test_time_speaker_and_neighbours_decide_among_messages(core):
    converse(core, "Ann: We cooked risotto", days_ago=150)
    converse(core, "Ann: We cooked curry", days_ago=8)
    converse(core, "Bob: We cooked soup", days_ago=30)
    talk = ("Bob: Which instrument do you play?", "Ann: The oboe, mostly")
    assert (converse(core, *talk, days_ago=60), converse(core, *talk, days_ago=60)) == (2, 0)

    for question, dish in {
        "What was cooked?": "curry",
        "What was cooked in May?": "risotto",
        "What did Bob cook?": "soup",
        "Was war letzte Woche?": "curry",
    }.items():
        assert await found(core, question, limit=1) == [f"We cooked {dish}"]
    assert "The oboe, mostly" in await found(core, "instrument", limit=2)


def test_a_question_names_its_days():
    for text, (first, days) in {
        "yesterday": ("2026-10-22", 1),
        "vorgestern": ("2026-10-21", 1),
        "last week": ("2026-10-12", 7),
        "am Montag": ("2026-10-19", 1),
        "vor zwei Monaten": ("2026-08-01", 31),
        "im Dezember": ("2025-12-01", 31),
        "am 3. März 2024": ("2024-03-03", 1),
        "on May 3rd, 2023": ("2023-05-03", 1),
        "3.5.2023": ("2023-05-03", 1),
        "in 2025": ("2025-01-01", 365),
    }.items():
        start = date.fromisoformat(first)
        assert periods.named_in(text, date(2026, 10, 23)) == (start, start + timedelta(days))
    assert periods.named_in("May I ask?", date(2026, 10, 23)) is None


async def test_the_conversation_is_indexed_and_embedded_at_a_price(ivy, model):
    model.will_call("set_reminder", text="Tune up", in_minutes=5)
    model.will_say("[done]")
    await ivy.say("Remind me of my trombone")
    model.will_say("A trombone has a slide.")
    await ivy.say("How does it work?")
    await ivy.configure(embedding_model=HOSTED)
    await until(lambda: "A trombone has a slide." in [text for _model, text in model.embedded])
    await until(lambda: len(ivy.rows("vectors")) == len(ivy.rows("passages")))

    texts = [row.text for row in ivy.rows("passages")]
    assert "Remind me of my trombone" in texts
    assert "[done]" not in texts
    [question] = ivy.rows("messages", text="How does it work?")
    assert "A trombone has a slide." not in await found(
        ivy.core, "trombone", before_message=question.id
    )
    [report] = await ivy.say("/cost")
    assert "Embeddings" in report.text

    await ivy.configure(embedding_model="openai/other")
    await until(lambda: {row.model for row in ivy.rows("vectors")} == {"openai/other"})
    calls = len(model.embedded)
    await ivy.later(minutes=2)
    assert (len(model.embedded), shortfall(ivy.core)) == (calls, "")


async def test_what_is_removed_is_not_found_and_gets_no_vector(core, model, clock):
    model.synonyms = {"automobile": "volvo"}
    configure(core, embedding_model=HOSTED)
    keep(core, "Drives a Volvo", "Plays the oboe")
    await embed(core)
    assert await close(core, f"automobile {model.key}") == ["Drives a Volvo"]
    assert model.key not in str(model.embedded)

    keep(core, "Sold a Volvo")
    model.embedding_gate = gate = Gate()
    embedding = asyncio.create_task(embed(core))
    await until(lambda: gate.reached)
    with closing(attach_core(core.home, clock)) as another, another.write() as tx:
        index.remove(tx, ["memory:1", "memory:3"])
        index.purge(tx)
    gate.open()
    await embedding

    assert await found(core, "automobile") == await found(core, "Volvo") == []
    with core.read() as tx:
        sql = tx.connection.exec_driver_sql
        assert sql("SELECT count(*) FROM vectors").scalar() == 1
        assert b"volvo" not in b"".join(sql("SELECT block FROM passage_terms_data").scalars())


async def test_a_model_that_fails_dawdles_or_costs_too_much_leaves_keywords(core, model, clock):
    configure(core, embedding_model=HOSTED)
    keep(core, "Lives in York")
    model.embedding_outage = 503
    with pytest.raises(UserError, match="overloaded or down"):
        await embed(core)
    calls = len(model.embedded)
    with core.read() as tx:
        assert calls == len(tx.rows(tables.charges.select()))  # No try without its reservation.
    assert await found(core, "York") == ["Lives in York"]
    assert len(model.embedded) == calls
    assert "overloaded or down" in shortfall(core)

    model.embedding_outage = None
    await embed(core)
    assert shortfall(core) == ""

    model.embedding_gate = Gate()
    assert await found(core, "York") == ["Lives in York"]
    assert "did not answer in time" in shortfall(core)

    clock.advance(minutes=2)
    configure(core, budget_daily="0")
    calls = len(model.embedded)
    assert await found(core, "York") == ["Lives in York"]
    assert len(model.embedded) == calls
    assert "IVY_BUDGET_DAILY" in shortfall(core)


async def test_a_local_model_finds_by_meaning(core, monkeypatch):
    economy.trust_all_authorities(monkeypatch)
    configure(core, embedding_model="local/Xenova/all-MiniLM-L6-v2")
    keep(core, "Is allergic to peanuts", "Drives a Volvo", "Plays the oboe")
    await embed(core)

    assert await close(core, "Which car do I own?") == ["Drives a Volvo"]
    assert await close(core, "Explain inflation") == []


async def test_setup_tries_an_embedding_model_before_it_is_saved(home, model):
    async with Terminal(home.path, "setup", "memory") as terminal:
        await terminal.expect("recommended")
        for key in ("wrong", model.key):
            await terminal.answer("Where does it run", "2")
            await terminal.answer("litellm name", "openai/embedder")
            await terminal.answer("Address", model.url)
            await terminal.answer("Key", key)
            if key == "wrong":
                await terminal.expect("does not accept my key")
                assert "IVY_EMBEDDING_MODEL" not in env_file.read(home)
                await terminal.answer("Try again", "")
        assert await terminal.status() == 0
    assert env_file.read(home)["IVY_EMBEDDING_MODEL"] == "openai/embedder"
