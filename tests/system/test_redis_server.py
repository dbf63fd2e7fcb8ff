"""The private Redis comes back by itself, whatever has become of its files."""

import asyncio
import shutil

import psutil
import pytest
import yaml

from tests.support.process import ROOT
from tests.support.waiting import until


def damage_the_aof(home):
    files = list((home.data / "redis").glob("**/*.aof"))
    assert files
    for file in files:
        file.write_bytes(b"A disk has had a bad day." * 100)


def kill_redis(home):
    server = psutil.Process(int((home.run / "redis.pid").read_text().split()[0]))
    server.kill()


async def test_a_reminder_goes_out_after_redis_died_with_a_damaged_aof(ivy, telegram):
    await ivy.say("/remind in 5 minutes tea")
    damage_the_aof(ivy.home)
    kill_redis(ivy.home)

    ivy.clock.advance(minutes=5)

    await until(lambda: telegram.texts[1:] == ["⏰ tea"], timeout=20)


async def test_ivy_starts_beside_a_damaged_aof(ivy):
    await ivy.say("/remind in 5 minutes tea")
    await ivy.stop()
    damage_the_aof(ivy.home)

    [reminder] = await ivy.restart(minutes=5)

    assert reminder.text.endswith("⏰ tea")


@pytest.mark.skipif(not shutil.which("redis-check-aof"), reason="needs redis-check-aof on PATH")
@pytest.mark.parametrize("damaged", [True, False])
async def test_the_compose_file_drops_only_a_damaged_aof(ivy, damaged):
    await ivy.say("/help")
    await ivy.stop()
    if damaged:
        damage_the_aof(ivy.home)
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    before_start = services["valkey"]["command"][-1].partition("; exec ")[0]
    script = before_start.replace("valkey-", "redis-").replace("/data/", "./")
    folder = ivy.home.data / "redis"

    await (await asyncio.create_subprocess_exec("sh", "-c", script, cwd=folder)).wait()

    assert (folder / "appendonlydir").exists() is not damaged
