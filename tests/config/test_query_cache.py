"""A write transaction repeats no query, and is never given an answer that has gone stale."""

from contextlib import closing, suppress

import pytest
from sqlalchemy import event, func, select, text

from bot.startup import attach_core
from config.tables import marks, sources

pytestmark = pytest.mark.databases

_NESTED = select(select(func.max(sources.alias().c.source)).scalar_subquery(), marks.c.name)


@pytest.fixture
def executed(core):
    """The statements from here on. That there is no mark `x` is known by then."""
    for _time in range(3):
        assert _mark(core) is None
    found = []
    event.listen(core.engine, "before_cursor_execute", lambda *args: found.append(args[2]))
    return found


def _mark(core):
    with core.write() as tx:
        return tx.mark("x")


def test_a_query_runs_once_in_a_transaction_and_no_text_outlasts_it(core, executed):
    with core.write() as tx:
        tx.insert(marks, name="x", value="secret")
        assert [tx.mark("x"), tx.mark("x")] == ["secret", "secret"]
    assert sum("FROM marks" in each for each in executed) == 1

    assert _mark(core) == "secret"
    assert sum("FROM marks" in each for each in executed) == 2


def test_an_empty_answer_holds_until_another_process_commits(core, clock, executed, database):
    assert _mark(core) is None
    assert any("FROM marks" in each for each in executed) == (database == "postgres")

    with closing(attach_core(core.home, clock)) as other, other.write() as tx:
        tx.set_mark("x", "new")

    assert _mark(core) == "new"


def test_a_change_past_the_transactions_methods_is_seen(core, executed):
    with core.engine.begin() as connection:
        connection.execute(text("INSERT INTO marks VALUES ('x', 'new')"))

    assert _mark(core) == "new"


def test_what_is_rolled_back_is_not_remembered(core, executed):
    with core.write() as tx:
        tx.set_mark("x", "old")
        with suppress(ZeroDivisionError), tx.connection.begin_nested():
            tx.set_mark("x", "new")
            assert tx.mark("x") == "new"
            raise ZeroDivisionError
        assert tx.mark("x") == "old"
    with suppress(ZeroDivisionError), core.write() as tx:
        tx.set_mark("x", None)
        assert tx.mark("x") is None
        raise ZeroDivisionError

    assert _mark(core) == "old"


def test_a_change_to_the_table_of_a_subquery_is_seen(core):
    with core.write() as tx:
        assert [tx.value(_NESTED) for _time in range(3)] == [None] * 3
        tx.derive("a:1", "b:1")
        assert tx.value(_NESTED) == "b:1"
