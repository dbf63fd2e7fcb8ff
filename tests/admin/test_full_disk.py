"""On a disk that is really full, reminders and one notice still go out."""

import asyncio
import shutil
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest

from bot.backup import contents
from tests.support.process import FROM_CHECKOUT, IvyProcess
from tests.support.small_disk import small_disk
from tests.support.waiting import until

pytestmark = pytest.mark.databases("sqlite")

RESERVE = 8 * 2**20


@asynccontextmanager
async def kept_full(disk):
    """Like a runaway log, this takes whatever becomes free."""

    async def keep_filling():
        while True:
            await asyncio.sleep(0.01)
            disk.fill()

    disk.fill()
    filling = asyncio.create_task(keep_filling())
    try:
        yield
    finally:
        filling.cancel()


async def test_reminders_and_one_notice_go_out_and_the_reserve_is_rebuilt(
    redis_installed, settled_home, telegram, tmp_path
):
    async def remind(text):
        telegram.write(f"/remind in 4 seconds {text}")
        await until(lambda: any(f"set: {text}" in each for each in telegram.texts))

    def reserved():
        file = disk.path / "data" / "reserve"
        return file.exists() and file.stat().st_size

    telegram.now = lambda: datetime.now(UTC)
    with small_disk(home := tmp_path / "small") as disk:
        shutil.copytree(settled_home.path, disk.path, dirs_exist_ok=True)
        settings = {"IVY_QUIET_HOURS": "off", "IVY_MODEL": ""}
        async with IvyProcess(home, (*disk.enter, *FROM_CHECKOUT), **settings) as ivy:
            await ivy.start()
            await remind("tea")
            async with kept_full(disk):
                await until(lambda: "⏰ tea" in telegram.texts, timeout=30)
                await until(lambda: any("is full" in text for text in telegram.texts))

            disk.empty()
            await until(lambda: reserved() == RESERVE)
            await until(lambda: list((disk.path / "data" / "redis").glob("**/*.aof")))
            await remind("pills")
            await ivy.interrupt()
            async with kept_full(disk):
                await ivy.start()
                await until(lambda: "⏰ pills" in "".join(telegram.texts), timeout=30)
            assert RESERVE / 2 < reserved() < RESERVE

    assert sum("is full" in text for text in telegram.texts) == 1
    assert sum("⏰ tea" in text for text in telegram.texts) == 1


async def test_the_reserve_is_in_no_backup(ivy):
    await until((ivy.home.data / "reserve").exists, timeout=20)

    saved = contents.walk(ivy.home, ivy.core.settings, skip=pytest.fail)

    assert "reserve" not in [path.name for path in saved]
