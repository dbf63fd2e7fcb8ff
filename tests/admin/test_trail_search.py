"""The audit trail's search looks at the newest rows first, and still misses none."""

from contextlib import closing

import pytest
from sqlalchemy import select

from bot.admin.console.trail import search
from bot.startup import open_core
from config import tables
from guard import audit


@pytest.mark.databases
@pytest.mark.parametrize(("word", "every"), [("water", 2), ("fern", 40)])
def test_common_and_rare_words_find_the_newest_matches(home, clock, word, every):
    with closing(open_core(home, clock)) as core, core.write() as tx:
        blank = {"kind": "reminder", "zone": "UTC", "state": "fired"}
        blank |= {"due_at": tx.now, "created_at": tx.now}
        wanted = []
        for number in range(400):
            text = word if number % every == 0 else "other"
            row_id = tx.insert(tables.commitments, key=str(number), text=text, **blank)
            audit.record(tx, "ivy", "reminder_set", subject := f"commitment:{row_id}")
            wanted += [subject] * (text == word)

        rows = search.narrow(tx, select(tables.audit), word, enough=26)
        found = tx.rows(rows.order_by(tables.audit.c.id.desc()).limit(26))

    assert [row.subject for row in found] == wanted[::-1][:26]
