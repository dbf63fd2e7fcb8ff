"""The wheel holds all that Ivy needs at run time."""

import subprocess
import sys
import zipfile

import aiohttp
from yarl import URL

from tests.support.process import ROOT, IvyProcess


async def test_the_wheel_runs_outside_the_checkout(tmp_path, redis_installed):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)  # noqa: ASYNC221
    [wheel] = tmp_path.glob("ivy_assistant-*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    settings = {"PYTHONPATH": str(site), "IVY_WEB_PORT": "0", "IVY_LANGUAGE": "de"}

    async with IvyProcess(tmp_path / "home", **settings) as ivy:
        link = URL(await ivy.start())
        async with aiohttp.request("GET", link.with_path("/static/chat.js")) as response:
            assert response.status == 200
        async with aiohttp.request("GET", link.with_query(None)) as response:
            assert "Anmelden" in await response.text()
        assert await ivy.interrupt() == 0

    assert "You are Ivy" in (tmp_path / "home/IDENTITY.md").read_text()
    assert "ivy = bot.cli:main" in next(site.glob("*.dist-info/entry_points.txt")).read_text()
