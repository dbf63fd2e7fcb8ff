"""What the other tests show on SQLite holds on PostgreSQL too."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError

from bot.agent import runs
from bot.memory import ratings
from bot.memory.kinds import Trust
from bot.startup import open_core
from config import tables
from guard import budget, outbox
from guard.payloads import Kind, Message
from tests.config import test_settings
from tests.memory import test_forgetting, test_memory_search, test_retention
from tests.support.upkeep import keep, rows

pytestmark = pytest.mark.databases("postgres")

test_migrations = test_settings.test_the_migrations_build_exactly_the_declared_tables
test_words = test_memory_search.test_words_are_found_in_other_forms_and_in_every_part_of_an_entry
test_ranking = test_memory_search.test_time_speaker_and_neighbours_decide_among_messages
test_embedding = test_memory_search.test_the_conversation_is_indexed_and_embedded_at_a_price
test_a_year = test_retention.test_after_a_year_the_talk_is_gone_and_the_allergy_known


@pytest.fixture
def core(settled_home, clock):
    with closing(open_core(settled_home, clock)) as core:
        yield core


async def test_a_forgotten_fact_is_in_no_row(ivy, model, telegram):
    scene = test_forgetting.test_a_fact_is_in_no_byte_afterwards_and_the_rest_stays
    await scene(ivy, model, telegram)

    stored = repr([ivy.rows(name) for name in tables.metadata.tables]).lower()
    assert "oolong" in stored
    assert "lfax" not in stored


def test_the_triggers_keep_machines_from_what_is_the_owners(core):
    keep(core, "I live in York", trust=Trust.OWNER)
    keep(core, "Ines drives a Fiat")
    with core.write() as tx:
        ratings.rate(tx, "journal:1", good=True)

    for statement in (
        "UPDATE memories SET text = 'Leeds' WHERE id = 1",
        "UPDATE memories SET trust = 'owner' WHERE id = 2",
        "DELETE FROM memories",
        "UPDATE ratings SET good = false",
        "INSERT INTO ratings VALUES (9, '2026-01-01', 'journal:2', 'owner', false)",
        "TRUNCATE ratings",
    ):
        with pytest.raises(IntegrityError, match="only the owner"), core.write() as tx:
            tx.connection.execute(text(statement))
    with core.write() as tx:
        assert tx.change(tables.memory.memories.update().filter_by(id=2).values(text="A Ford"))


def test_reservations_on_many_connections_at_once_stay_within_the_cap(core):
    with core.write() as tx:
        run = tx.get(tables.runs, runs.start(tx, runs.MAIN_AGENT))

    def reserve(_number):
        with core.write() as tx:
            return budget.reserve(tx, run, "model", budget.Usage(1, 1, 0.3))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(reserve, range(24)))

    assert len(rows(core, "charges")) == 6  # Of $2.


def test_a_nul_is_dropped_and_breaks_no_later_query(core):
    with core.write() as tx:
        tx.set_mark("a\0", "b\0c")
        outbox.post(tx, "key", Kind.REPLY, Message(text="d\0e \\u0000"))

    with core.read() as tx:
        assert tx.mark("a\0") == "bc"
        assert tx.value(select(tables.outbox.c.payload["text"].as_string())) == "de \\u0000"
