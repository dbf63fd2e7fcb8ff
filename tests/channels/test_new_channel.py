"""A new channel is one folder and one line in the list."""

import re
import sys

import aiohttp
import pytest

from bot import channels
from bot.admin.console import auth
from bot.admin.doctor import examine
from bot.admin.doctor.installation import LocalInstallation
from bot.channels import registry
from tests.support.web import WebClient

FEATURE = """
from bot.agent.feature import ChannelSpec, Feature
from bot.pipeline import pairing
from bot.system.checks import OfflineCheck, ok
from bot.system.setup import Step
from config import env_file
from guard.exits import Traits


def is_owner(core, account):  # A real channel would have a setting for this.
    return account.id == env_file.read(core.home).get("IVY_PAGER_OWNER")


async def pair(dialog):
    await pairing.offer_pairing(dialog, "pager", lambda code: f"https://pager.example/{code}")


SPEC = ChannelSpec("pager", is_owner=is_owner, traits=Traits(reaches_phone=True, can_edit=False))

FEATURE = Feature(
    channels=[SPEC],
    setup=[lambda tx: Step("pager", "Pager", pair, [], "Beeps")],
    checks=[OfflineCheck("pager", lambda installation: [ok("It beeps.")])],
)
"""

ADAPTER = """
from aiohttp import web

from bot.agent.incoming import Account, Incoming, InputKind
from bot.channels.adapter import Adapter
from bot.channels.pager.feature import SPEC
from bot.pipeline import intake
from guard.outcomes import Accepted

SENT = []


class Pager:
    name, traits, ready = "pager", SPEC.traits, True

    def split(self, message):
        return [message.text]

    async def send(self, part):
        SENT.append(part.body)
        return Accepted()


def connect(core, announce):
    async def receive(request):
        sender, text = await request.json()
        account = Account(sender, in_private_chat=True)
        intake.receive(core, Incoming("pager", text, account, InputKind.TEXT, text))
        return web.Response()

    return Adapter([Pager()], [web.post("/webhooks/pager", receive)])
"""


@pytest.fixture(autouse=True)
def pager(tmp_path, monkeypatch):
    (folder := tmp_path / "channels" / "pager").mkdir(parents=True)
    (folder / "feature.py").write_text(FEATURE)
    (folder / "adapter.py").write_text(ADAPTER)
    monkeypatch.setattr(channels, "__path__", [*channels.__path__, str(folder.parent)])
    monkeypatch.setattr(registry, "NAMES", (*registry.NAMES, "pager"))
    yield
    for name in [name for name in sys.modules if name.startswith("bot.channels.pager")]:
        del sys.modules[name]


async def page(ivy, sender, text):
    """Write to Ivy on the pager, and return what she sends there as a result."""
    sent = sys.modules["bot.channels.pager.adapter"].SENT
    sent.clear()
    url = f"{ivy.address.url}webhooks/pager"
    async with aiohttp.request("POST", url, json=[sender, text], raise_for_status=True):
        await ivy.settle()
    return sent


async def test_the_owner_pairs_it_on_the_setup_page_and_chats_through_it(ivy, model, telegram):
    form = {"step": "pager", "key": auth.form_key(ivy.core)}
    async with WebClient(ivy.address) as web, web.session.post("setup", data=form) as response:
        [code] = set(re.findall(r"pager\.example/(\w+)", await response.text()))
    assert await page(ivy, "sam", "Too early") == []
    await page(ivy, "sam", f"/start {code}")
    model.will_say("Hello, Sam.")

    assert await page(ivy, "eve", "Let me in") == []
    assert await page(ivy, "sam", "Hello") == ["Hello, Sam."]
    assert telegram.sent == []


def test_the_doctor_checks_it(home, clock):
    results = examine.offline(LocalInstallation(home, clock))

    assert [each.found for each in results if each.name == "pager"] == ["It beeps."]
