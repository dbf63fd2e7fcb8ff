"""What was forgotten leaves Ivy's own backups, and comes back by no restore or import."""

import asyncio
import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from bot.backup import archive, contents
from bot.memory import export
from bot.memory.importing import files
from bot.system import backup_folder
from config import database, tables
from tests.backup.test_backup import back_up, go_back
from tests.memory.test_forgetting import chat, known, live_in_leeds, number_of
from tests.support.ivy import Ivy
from tests.support.process import IvyProcess
from tests.support.traces import traces
from tests.support.waiting import until

PROFILE = "The owner is called Sam. Sam lives in Leeds. Sam has a dog.\n"
EDITED = "The owner is called Sam. Sam has a dog.\n"


async def save(ivy, occasion):
    file = backup_folder.new_file(ivy.home, ivy.core.settings, occasion, ivy.clock.now())
    return await asyncio.to_thread(back_up, ivy.home, ivy.clock, file)


async def forget(ivy, words="Leeds"):
    """Returns the card's text, once Ivy has said that it is done."""
    *_pages, card = await ivy.say(f"/forget {words}")
    shown, seen = card.text, len(ivy.telegram.texts)
    await ivy.tap(card, "Forget")
    await until(lambda: any(text.startswith("Forgotten.") for text in ivy.telegram.texts[seen:]))
    await ivy.settle()
    return shown


def holding(file, word="leed"):
    with zipfile.ZipFile(file) as packed:
        return [name for name in packed.namelist() if word.encode() in packed.read(name).lower()]


def member(file, name):
    with zipfile.ZipFile(file) as packed:
        return packed.read(name)


@pytest.mark.databases
async def test_automatic_backups_lose_it_and_still_restore(ivy, model):
    await live_in_leeds(ivy, model)
    await ivy.say("/remind in 3 days dentist")
    ivy.home.write("USER.previous.md", PROFILE)
    with ivy.core.write() as tx:
        export.write(tx)
    occasions = ("nightly", "before-migration", "before-upgrade", "before-restore", "manual")
    *automatic, manual = [await save(ivy, occasion) for occasion in occasions]
    assert {"ivy.db", "home/memory/MEMORY.md"} <= {*holding(automatic[0])}
    as_made = manual.read_bytes()

    await forget(ivy)

    assert [holding(file) for file in automatic] == [[]] * 4
    assert manual.read_bytes() == as_made
    for file in automatic:
        assert (archive.verify(file).format, file.stat().st_mode & 0o777) == (1, 0o600)
    await go_back(ivy, automatic[0])
    assert [row.text for row in ivy.rows("commitments")] == ["dentist"]
    assert (known(ivy), traces(ivy, "leed")) == ([], [])


async def test_a_backup_is_rewritten_once_and_only_if_it_holds_something(ivy, model):
    earlier = await save(ivy, "before-upgrade")
    await live_in_leeds(ivy, model)
    file = await save(ivy, "nightly")
    untouched = earlier.stat().st_ino
    await forget(ivy)
    assert holding(file) == []
    assert file.name in json.loads(ivy.home.read("data/cleaned-backups.json"))
    cleaned = file.stat().st_ino

    await ivy.restart(minutes=1)
    await ivy.say("/remind in 3 days dentist")
    await forget(ivy, "dentist")

    assert (earlier.stat().st_ino, file.stat().st_ino) == (untouched, cleaned)


@pytest.mark.databases("sqlite")
async def test_a_backup_of_an_older_schema_loses_it_and_keeps_its_schema(
    redis_installed, settled_home, clock, telegram, model, tmp_path
):
    home, previous = settled_home, database.revisions()[-2]
    settings = contents.settings_of(home)
    with database.connected(home, settings) as engine, database.writing(engine) as connection:
        database.migrate(connection, previous)
        connection.execute(tables.marks.insert().values(name="instance", value="this"))
        for text in ("Sell the flat in Leeds", "Buy milk"):
            todo = {"text": text, "outside": False, "state": "open", "created_at": clock.now()}
            connection.execute(tables.todos.insert().values(todo))
    ivy = Ivy(home, clock, telegram)
    await ivy.start()
    try:
        [file] = home.path.glob("backups/before-migration-*")
        await forget(ivy)
    finally:
        await ivy.stop()

    assert holding(file) == []
    assert (archive.verify(file).revision, archive.verify(file).rows["todos"]) == (previous, 1)
    (copy := tmp_path / "copy.db").write_bytes(member(file, "ivy.db"))
    with closing(sqlite3.connect(copy)) as rows:
        assert rows.execute("SELECT * FROM alembic_version").fetchall() == [(previous,)]
        assert rows.execute("SELECT text FROM todos").fetchall() == [("Buy milk",)]


async def test_what_only_a_backup_still_holds_goes_too(ivy, model):
    before = await save(ivy, "manual")
    await ivy.say("/remind in 3 days sell the flat in Leeds")
    await go_back(ivy, before, minutes=1)
    await ivy.say("/resume")
    [file] = ivy.home.path.glob("backups/before-restore-*")
    await live_in_leeds(ivy, model)

    await forget(ivy)

    assert holding(file) == []


async def test_a_later_thing_with_the_same_word_stays_in_a_backup(ivy, model):
    await live_in_leeds(ivy, model)
    *_pages, card = await ivy.say("/forget Leeds")
    await ivy.say("/remind in 3 days watch Leeds play")
    file = await save(ivy, "nightly")
    await ivy.tap(card, "Forget")
    await until(lambda: b"lives in Leeds" not in member(file, "ivy.db"))

    await go_back(ivy, file)

    assert [row.text for row in ivy.rows("commitments")] == ["watch Leeds play"]


async def test_a_word_that_the_owner_has_spared_takes_nothing_unseen_from_a_backup(ivy, model):
    empty = await save(ivy, "manual")
    await ivy.say("/remind in 3 days pay the gas bill")
    ivy.home.write("context/money.md", "The rent bill comes in May. Bill is my dentist.\n")
    file = await save(ivy, "nightly")
    await go_back(ivy, empty, minutes=1)
    await ivy.say("/resume")
    await chat(ivy, model, "Bill is my dentist")
    await ivy.say("/remind in 3 days pay the water bill")
    [card] = await ivy.say("/forget Bill")
    assert "only they still hold" in card.text

    await forget(ivy, f"keep {number_of(card.text, 'Reminder')}")
    await go_back(ivy, file, minutes=1)

    assert [row.text for row in ivy.rows("commitments")] == ["pay the gas bill"]
    assert ivy.home.read("context/money.md") == "The rent bill comes in May.\n"


async def test_backups_lose_a_sentence_once_the_owner_has_taken_it_out_of_the_file(ivy, model):
    await live_in_leeds(ivy, model)
    ivy.home.write("USER.md", PROFILE)
    ivy.home.write("workspace/trips.md", "- Paris\n- Leeds, twice\n")
    before = await save(ivy, "before-upgrade")
    await forget(ivy)
    after = await save(ivy, "nightly")
    assert holding(before) == ["home/USER.md", "home/workspace/trips.md"]

    ivy.home.write("USER.md", EDITED)
    await ivy.settle()
    await until(lambda: holding(before) == holding(after) == ["home/workspace/trips.md"])
    (ivy.home.workspace / "trips.md").unlink()
    await ivy.settle()
    await until(lambda: not holding(before))

    assert member(before, "home/USER.md") == member(after, "home/USER.md") == EDITED.encode()
    assert member(before, "home/workspace/trips.md") == b"- Paris\n"


async def test_an_entry_forgotten_before_there_were_hashes_stays_out_of_the_profile(ivy, model):
    await live_in_leeds(ivy, model)
    ivy.home.write("USER.md", PROFILE)
    file = await save(ivy, "manual")
    ivy.home.write("USER.md", "Sam has a cat.\n")
    await forget(ivy)
    (ivy.home.data / "forgotten-hashes.json").unlink(missing_ok=True)

    await go_back(ivy, file)

    assert ivy.home.read("USER.md") == EDITED


async def test_a_restore_puts_no_forgotten_sentence_back_into_a_file(ivy, model):
    await live_in_leeds(ivy, model)
    ivy.home.write("USER.md", PROFILE)
    ivy.home.write("context/home.md", "# Home\r\n\r\n- In LEEDS since 2019\r\n- Two rooms\r\n")
    ivy.home.write("context/town.md", "Leeds is wet.\n")
    ivy.home.write("workspace/football.md", "Leeds won.\n")
    ivy.home.write("agents/README.md", agents := "Scout knows Leeds.\n")
    file = await save(ivy, "manual")
    (ivy.home.agents / "README.md").unlink()
    ivy.home.write("USER.md", "Sam has a cat.\n")
    await forget(ivy)
    for name in ivy.home.context_files():
        (ivy.home.path / name).unlink()

    [report] = await go_back(ivy, file)

    assert "forgotten again" in report.text
    assert ivy.home.read("USER.md") == EDITED
    assert ivy.home.context_files() == ["context/home.md"]
    assert (ivy.home.path / "context/home.md").read_bytes() == b"# Home\r\n\r\n- Two rooms\r\n"
    assert ivy.home.read("agents/README.md") == agents  # No card names these.
    (ivy.home.agents / "README.md").unlink()
    assert traces(ivy, "leed") == ["leed in football.md"]  # The owner has kept that one.


async def test_what_a_killed_backup_left_is_removed(ivy, model):
    def leave_behind():
        for parent in (ivy.home.data, ivy.home.path / "backups"):
            (folder := parent / ".ivy-unfinished-abc").mkdir(parents=True)
            (folder / "ivy.db").write_text("I live in Leeds")

    await live_in_leeds(ivy, model)
    await ivy.stop()
    leave_behind()
    await ivy.start()
    await until(lambda: not [*ivy.home.path.glob("*/.ivy-unfinished-*")])

    leave_behind()
    await forget(ivy)
    assert traces(ivy, "leed") == []


@pytest.mark.databases("sqlite")
async def test_a_damaged_database_that_was_set_aside_goes_as_the_card_says(ivy, model):
    await live_in_leeds(ivy, model)
    file = await save(ivy, "nightly")
    await ivy.stop()
    (ivy.home.data / "ivy.db").write_bytes(b"A bad day for a disk in Leeds." * 100)
    await go_back(ivy, file)
    await ivy.say("/resume")
    [damaged] = ivy.home.path.glob("backups/damaged-*")

    card = await forget(ivy)

    assert traces(ivy, "leed") == []
    assert damaged.name in card


async def test_a_backup_that_cannot_be_cleaned_is_named_and_left_as_it_is(ivy, model):
    await live_in_leeds(ivy, model)
    broken, sound = await save(ivy, "before-upgrade"), await save(ivy, "nightly")
    manifest = json.loads(member(broken, "manifest.json")) | {"revision": "9999"}
    with zipfile.ZipFile(sound) as source, zipfile.ZipFile(broken, "w") as target:
        for name in source.namelist():
            target.writestr(name, json.dumps(manifest) if "manifest" in name else source.read(name))

    await forget(ivy)
    await ivy.restart(hours=2)

    assert sum(broken.name in text for text in ivy.telegram.texts) == 1
    assert (holding(broken), holding(sound)) == (["ivy.db"], [])


async def test_a_rewrite_that_breaks_off_harms_nothing_and_is_repeated(ivy, model, monkeypatch):
    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    await live_in_leeds(ivy, model)
    as_made = (file := await save(ivy, "nightly")).read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(archive, "add", full_disk)
        await forget(ivy)
    assert file.read_bytes() == as_made

    await ivy.later(minutes=61)

    await until(lambda: not holding(file))


async def test_forgetting_a_speaker_keeps_nobody_elses_message_out_of_an_import(ivy, tmp_path):
    def take_in(speaker):
        line = {"id": speaker, "at": "2026-05-08T13:56:00", "speaker": speaker, "text": "Thanks"}
        (chat := tmp_path / "chat.jsonl").write_text(json.dumps(line))
        return files.take_in(ivy.core, chat, lambda done, of: None).new

    take_in("Ines")
    await forget(ivy, "Ines")

    assert (take_in("Ines"), take_in("Tom")) == (0, 1)


async def test_a_repeated_import_does_not_bring_it_back(ivy, tmp_path):
    (notes := tmp_path / "notes.md").write_text("- I live in Leeds\n- I like tea\n")
    lines = (
        {"id": number, "at": "2026-05-08T13:56:00", "speaker": "Ines", "text": text}
        for number, text in enumerate(["How is Leeds?", "See you soon"])
    )
    (chat := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))

    async def take_in():
        async with IvyProcess(ivy.home.path, None) as command:
            return [(await command.run("memory", "import", file))[1] for file in (notes, chat)]

    await take_in()
    await forget(ivy)
    said = await take_in()

    assert (known(ivy), traces(ivy, "leed")) == (["I like tea"], [])
    for text in said:
        assert "Imported: 0 new, 1 known already." in text
        assert "Left out, since you had me forget it: 1" in text
