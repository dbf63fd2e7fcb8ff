"""A loop hears of changed files without help from the clock."""

import asyncio
import errno
import shutil

import pytest
import watchfiles

from bot.system import folders
from config import env_file
from tests.support.waiting import until

SOON = 20  # Seconds. The full minute, at which every loop wakes, is further away.


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "made" / "later"


@pytest.fixture
def without_inotify(monkeypatch):
    def refuse(*_arguments):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(watchfiles.main, "RustNotify", refuse)


@pytest.fixture
async def seen(core, clock, folder):
    """What the loop found in the folder each time that it woke."""
    clock.set("2026-10-23T15:00:00+02:00")
    found = []

    async def loop():
        async for _alarm in folders.watch(core, folder, recursive=True):
            found.append({path.name for path in folder.rglob("*.md")})

    task = asyncio.create_task(loop())
    await until(lambda: len(found) > 1)
    yield found
    task.cancel()


async def add(seen, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("Hello")
    await until(lambda: path.name in seen[-1], timeout=SOON)


async def test_a_folder_may_be_made_later_and_be_replaced(seen, folder):
    await add(seen, folder / "first.md")
    await add(seen, folder / "below" / "second.md")

    shutil.rmtree(folder)
    await add(seen, folder / "third.md")
    await add(seen, folder / "fourth.md")

    assert seen[-1] == {"third.md", "fourth.md"}


async def test_a_folder_is_polled_where_inotify_is_used_up(without_inotify, seen, folder):
    await add(seen, folder / "first.md")
    await add(seen, folder / "second.md")


async def test_edits_to_the_settings_and_routines_are_followed_at_once(ivy):
    await ivy.at("2026-10-23T15:00:00+02:00")

    env_file.update(ivy.home, {"IVY_TIMEZONE": "Asia/Tokyo"})
    await until(lambda: ivy.core.settings.timezone.key == "Asia/Tokyo", timeout=SOON)

    (ivy.home.path / "routines").mkdir()
    ivy.home.write("routines/news.md", "---\nschedule: daily 8:00\n---\nSum up the news.\n")
    await until(lambda: ivy.rows("routines"), timeout=SOON)
