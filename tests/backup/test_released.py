"""What users stored with the release opens, whole, and can be used. See `released/README.md`."""

import asyncio
import json
import sqlite3
import tarfile
from contextlib import closing
from itertools import count

import pytest
from sqlalchemy import MetaData, select

from bot.backup import restoring
from bot.startup import open_core
from config import database, env_file
from tests.support.ivy import Ivy
from tests.support.mail import DRAFTS, letter
from tests.support.process import TESTS
from tests.support.team import PASS
from tests.support.telegram import Message

RELEASED = TESTS / "released"
SOON_AFTER = "2026-10-23T10:10:00+02:00"


def unpack(folder):
    with tarfile.open(RELEASED / "home.tar.xz") as archive:
        archive.extractall(folder)
    return folder / "home"


def contents(file, columns=None):
    """The rows of each table, in the given columns or in all."""
    with database.sqlite_file(file) as engine, engine.connect() as connection:
        if not columns:
            (found := MetaData()).reflect(connection)
            columns = [each for each in found.tables.values() if each.name != "alembic_version"]
        return {table: set(map(str, connection.execute(kept(table)))) for table in columns}


def kept(table):
    """Cron expressions become rules, also in what Undo goes back to: `test_rule_migration.py`."""
    converted = {"cron", "previous"} if "cron" in table.c else set()
    return select(*(column for column in table.c if column.name not in converted))


@pytest.fixture
def old_messages(telegram):
    """Finds a message that the phone still shows, by its words."""
    for kept in json.loads((RELEASED / "phone.json").read_text(encoding="utf-8")):
        plain = {"date": 0, "entities": [], "document": None, "link_preview_disabled": True}
        telegram.sent.append(Message(**kept, **plain, chat_id=telegram.OWNER))
    telegram._message_ids, telegram._update_ids = count(100), count(6000)
    old = list(telegram.sent)
    return lambda words: next(message for message in old if words in message.text)


@pytest.fixture
async def ivy(redis_installed, settled_home, clock, telegram, old_messages):
    """Not started yet."""
    clock.set(SOON_AFTER)
    ivy = Ivy(settled_home, clock, telegram)
    yield ivy
    await ivy.stop()


async def uses_what_was_kept(ivy, model):
    async def answer(command):
        return "\n".join(message.text for message in await ivy.say(command))

    assert "buy stamps" in await answer("/todos")
    assert "dentist" in await answer("/reminders")
    assert "Sister Ada lives in Porto" in await answer("/memory")
    assert "Brew at 80 °C." in await answer("/tasks 1")
    assert "Rates fall by March" in await answer("/watch")
    assert "Tom" in await answer("/followups")

    model.will_call("recall", query="sister")
    model.will_say("In Porto.")
    assert await answer("Where does my sister live?") == "In Porto."
    assert "lives in Porto" in model.requests[-1]["messages"][-1]["content"]
    assert "allergic to walnuts" in model.prompt()
    assert "Leeds" not in model.prompt()

    await ivy.say("/tonight drop 1")
    rings = await ivy.at("2026-10-24T09:00:01+02:00")
    assert [each.text for each in rings if "⏰" in each.text] == ["⏰ water the ferns"]


def test_migrating_keeps_every_row_of_every_table(home, clock):
    file = unpack(home.path.parent) / "data/ivy.db"
    with closing(sqlite3.connect(file)) as plain:
        assert plain.execute("SELECT * FROM alembic_version").fetchall() == [("0013",)]
    # `links` held only the hashes of addresses that Ivy opened without a tap.
    before = {table: rows for table, rows in contents(file).items() if table.name != "links"}

    open_core(home, clock).close()

    after = contents(file, before)
    assert [table.name for table, rows in before.items() if not rows] == []
    assert [table.name for table, rows in before.items() if not rows <= after[table]] == []


async def test_the_released_home_carries_on_where_it_stopped(
    ivy, model, mail_server, old_messages, home
):
    stand_ins = env_file.read(home) | mail_server.settings
    unpack(home.path.parent)
    env_file.update(home, stand_ins)
    (home.path / "mcp.json").unlink()  # Its server's port may be anybody's now.
    model.agent("Pix").will_say("To Ines!")
    model.agent("Ada").default = PASS

    [finished] = [each for each in await ivy.after(ivy.start) if "Task" in each.text]
    assert "Task #4, Pix: passed review" in finished.text
    assert "To Ines!" in finished.text
    assert [row.text for row in ivy.rows("todos", state="open")] == ["buy stamps"]

    draft = ivy.rows("approvals", action="send_mail")[-1].payload["email"]
    headers = {"From": mail_server.address, "To": "ines@example.com"}
    mail_server.deliver(letter("Lunch", "Noon?", Message_ID=draft["message_id"], **headers), DRAFTS)
    await ivy.tap(old_messages("Subject: Lunch"), "Send")
    assert [mail["Subject"] for mail in mail_server.sent] == ["Lunch"]

    await ivy.tap(old_messages("🧾 Filed"), "Undo")
    assert not any(home.workspace.glob("invoices/2026/*"))

    await ivy.tap(old_messages("Forget this for good?"), "Forget")
    assert [row.text for row in ivy.rows("memories", kind="fact")] == ["Sister Ada lives in Porto"]

    held = await ivy.at("2026-10-23T12:00:01+02:00")
    assert sum("Your parcel is at the post office." in each.text for each in held) == 1
    await uses_what_was_kept(ivy, model)


@pytest.mark.databases
async def test_the_released_backup_is_restored_and_used(ivy, model, old_messages, home, clock):
    await asyncio.to_thread(restoring.restore, home, RELEASED / "backup.zip", clock.now())

    [report] = await ivy.after(ivy.start)
    assert all(words in report.text for words in ("paused", "Lunch", "a toast"))
    await ivy.say("/resume")
    [stale] = await ivy.tap(old_messages("Subject: Lunch"), "Send")
    assert "no longer applies" in stale.text
    assert len(list(home.workspace.glob("invoices/2026/*.xml"))) == 1
    await uses_what_was_kept(ivy, model)

    await ivy.tap(old_messages("buy stamps"), "Undo")
    assert "buy stamps" not in [row.text for row in ivy.rows("todos", state="open")]


def test_a_watched_page_takes_a_new_baseline(home, clock):
    file = unpack(home.path.parent) / "data/ivy.db"
    with closing(sqlite3.connect(file)) as plain, plain:
        plain.execute("UPDATE watches SET kind = 'page'")

    open_core(home, clock).close()

    with closing(sqlite3.connect(file)) as plain:
        assert plain.execute("SELECT read_at FROM watches").fetchall() == [(None,)]
