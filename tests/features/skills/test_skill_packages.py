"""A skill's Python packages, from an index on the loopback interface."""

import asyncio
import io
import os
import shutil
import tarfile
import zipfile
from dataclasses import replace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.features.skills import disk, packages, writer
from bot.features.team import sandbox
from tests.backup.test_backup import back_up, go_back
from tests.support.process import IvyProcess
from tests.support.skills import last_result, needs_sandbox, noticed, write_skill
from tests.support.waiting import until

pytestmark = needs_sandbox

SCRIPT = "import kettle, os\nprint(kettle.HEAT, 'open:', len(os.listdir('/proc/1/fd')))"


class Index:
    def __init__(self):
        self.files, self.asked, self.open, self.url = {}, [], asyncio.Event(), ""
        self.open.set()

    def add_wheel(self, name, code, *requires):
        facts = [f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0"]
        facts += [f"Requires-Dist: {each}" for each in requires]
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as wheel:
            wheel.writestr(f"{name}.py", code)
            wheel.writestr(f"{name}-1.0.dist-info/METADATA", "\n".join(facts))
            wheel.writestr(f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
        self.files[f"{name}-1.0-py3-none-any.whl"] = packed.getvalue()

    def add_source(self, name, files):
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
            for path, text in files.items():
                (member := tarfile.TarInfo(f"{name}-1.0/{path}")).size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        self.files[f"{name}-1.0.tar.gz"] = packed.getvalue()

    async def answer(self, request):
        self.asked.append(name := request.path.strip("/"))
        await self.open.wait()
        if name in self.files:
            return web.Response(body=self.files[name])
        links = (f'<a href="/{each}">{each}</a>' for each in self.files if each.startswith(name))
        return web.Response(text="".join(links), content_type="text/html")


@pytest.fixture
async def index(monkeypatch):
    index, app = Index(), web.Application()
    app.router.add_get("/{path:.*}", index.answer)
    index.add_wheel("kettle", "from water import HEAT", "water")
    index.add_wheel("water", "HEAT = 'boiling'")
    async with TestServer(app) as server:
        index.url = str(server.make_url("/"))
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield index
        index.open.set()


async def add(ivy, requirements="kettle>=1", name="tea"):
    files = {"go.py": SCRIPT, "requirements.txt": requirements}
    return await noticed(ivy, lambda: write_skill(disk.root(ivy.home), name, files=files))


async def run(ivy, model, name="tea"):
    model.will_call("use_skill", name=name)
    model.will_call("run_skill", name=name, script="go.py")
    model.will_say("Ran.")
    await ivy.say("Make tea")
    return last_result(model)


async def test_declared_packages_come_on_a_tap_for_that_skill_alone(ivy, model, home, index):
    options = f"--extra-index-url {index.url}other\nurn @ {index.url}urn.whl\n-e .\n"
    told, card = await add(ivy, f"{options}kettle>=1")
    assert "needs the Python packages kettle>=1" in told.text
    assert "I leave out --extra-index-url" in told.text
    assert "kettle>=1" in card.text
    assert "urn" not in card.text
    assert "/skills packages tea" in await run(ivy, model)
    assert "/skills packages tea" in (await ivy.say("/skills"))[0].text
    assert index.asked == []

    [done] = await ivy.tap(card, "Install")

    assert "tea now has kettle 1.0, water 1.0." in done.text
    assert not any("other" in each or "urn" in each for each in index.asked)
    assert "boiling open: 3" in await run(ivy, model)
    assert "kettle" not in (await ivy.say("/skills"))[0].text
    await add(ivy, name="coffee")
    assert "No module named 'kettle'" in await run(ivy, model, "coffee")

    [removed] = await ivy.say("/skills remove tea")
    assert not list(home.data.rglob("*.whl"))
    assert any("packages for tea?" in each.text for each in await ivy.tap(removed, "Undo"))


async def test_a_card_lapses_with_its_version_and_is_offered_again_on_request(ivy, index):
    _told, stale = await add(ivy)
    _told, discarded = await add(ivy, "water")
    assert not stale.buttons
    await ivy.tap(discarded, "Discard")
    assert index.asked == []

    [card] = await ivy.say("/skills packages tea")
    assert "now has water 1.0." in (await ivy.tap(card, "Install"))[0].text
    assert "no packages to install" in (await ivy.say("/skills packages tea"))[0].text


async def test_sources_addresses_and_too_much_are_refused(ivy, home, index, tmp_path, monkeypatch):
    built = tmp_path / "built"
    backend = "[build-system]\nrequires = []\nbuild-backend = 'make'\nbackend-path = ['.']"
    index.add_source("urn", {"pyproject.toml": backend, "make.py": f"open({str(built)!r}, 'w')"})
    index.add_wheel("pot", "", f"water @ {index.url}water-1.0-py3-none-any.whl")
    monkeypatch.setattr(writer, "MOST_MB", 1)
    index.add_wheel("barrel", "#" * 1_100_000)

    for name, cause in (("urn", "no wheel of urn"), ("pot", "an address"), ("barrel", "1 MB")):
        _told, card = await add(ivy, name)
        [failed] = await ivy.tap(card, "Install")
        assert cause in failed.text
        assert not failed.buttons
        assert {row.outside for row in ivy.rows("messages") if cause in row.text} == {True}

    assert not built.exists()
    assert "water-1.0-py3-none-any.whl" not in index.asked
    assert not list(home.data.rglob("*.whl"))


async def test_dependencies_are_those_of_the_sandboxs_python(ivy, index, monkeypatch):
    old = replace(sandbox.python(), version="3.8.10")
    monkeypatch.setattr(sandbox, "python", lambda: old)
    monkeypatch.setenv("PIP_REQUIRE_VIRTUALENV", "true")
    unwanted = "urn; python_version > '3.9'", f"urn @ {index.url}urn.zip ; extra == 'dev'"
    index.add_wheel("pot", "", "water; python_version < '3.9'", *unwanted)
    _told, card = await add(ivy, "pot")

    [done] = await ivy.tap(card, "Install")

    assert "tea now has pot 1.0, water 1.0." in done.text


async def test_a_restore_keeps_packages_only_for_its_skills(ivy, model, home, index, tmp_path):
    await ivy.tap((await add(ivy))[1], "Install")
    file = back_up(home, ivy.clock, tmp_path / "backup.zip")
    await ivy.tap((await add(ivy, name="coffee"))[1], "Install")

    await go_back(ivy, file, minutes=1)
    await ivy.say("/resume")

    assert "boiling" in await run(ivy, model)
    assert [each.name for each in (home.data / "packages").iterdir()] == ["tea"]

    shutil.rmtree(home.data / "packages")  # As on a new machine.
    assert "/skills packages tea" in (await ivy.say("/skills"))[0].text
    await ivy.tap((await ivy.say("/skills packages tea"))[0], "Install")
    assert "boiling" in await run(ivy, model)


async def test_a_download_holds_up_nothing_and_goes_on_after_a_restart(ivy, home, index):
    _told, card = await add(ivy)
    index.open.clear()
    ivy.phone.tap(card, "Install")
    await until(lambda: index.asked)

    ivy.phone.write("/skills")
    await until(lambda: "tea (score 0)" in ivy.phone.sent[-1].text)
    await ivy.stop()
    assert packages.wheels(home, "tea") == []
    index.open.set()
    await ivy.start()

    await until(lambda: "now has kettle" in ivy.phone.sent[-1].text)
    assert len(list(home.data.rglob("*.whl"))) == 2


async def test_pip_dies_with_ivy_and_a_start_finishes_it(index, settled_home, process, telegram):
    def said(words):
        return next((each for each in telegram.sent if words in each.text), None)

    await process.start()
    files = {"go.py": SCRIPT, "requirements.txt": "kettle"}
    write_skill(disk.root(settled_home), "tea", files=files)
    index.open.clear()
    telegram.tap(await until(lambda: said("packages for tea?"), 60), "Install")
    await until(lambda: index.asked, 60)
    [pip] = [each for each in process.survivors() if "download" in each.cmdline()]

    await process.kill()
    await until(lambda: pip not in process.survivors())
    index.open.set()
    await process.start()

    await until(lambda: said("now has kettle 1.0, water 1.0"), 60)
    assert await process.interrupt() == 0
    assert [each.name for each in (settled_home.data / "packages").iterdir()] == ["tea"]


async def test_the_command_says_at_once_what_is_lacking(home, tmp_path):
    folder = write_skill(tmp_path, "tea", files={"go.py": SCRIPT, "requirements.txt": "kettle"})
    _status, output = await IvyProcess(home.path, None).run("skills", "add", str(folder))
    assert "Installed, but mind what it needs:\n  It needs the Python packages `kettle`" in output
