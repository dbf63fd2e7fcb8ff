"""From a missing ability, or a job that keeps coming, to a skill."""

from bot.features.skills import disk
from bot.features.team import sandbox
from tests.support.skills import last_result, manifest, needs_sandbox, offered
from tests.support.team import PASS, closing, will_delegate

SCRIPT = "import sys\nprint(round(float(sys.argv[1]) * {factor}, 1))\n"
TEST = """import subprocess, unittest
class Miles(unittest.TestCase):
    def test_ten(self):
        output = subprocess.check_output(["python3", "scripts/km.py", "10"])
        self.assertEqual(output, b"16.1\\n")
"""


async def miss(ivy, model, ability="convert miles to kilometres"):
    model.will_call("propose_skill", ability=ability, details="10 gives 16.1")
    model.will_say("[done]")
    return await ivy.say("How far is that in kilometres?")


@needs_sandbox
async def test_a_missing_ability_leads_by_two_taps_to_a_tested_skill_that_ivy_uses(
    ivy, model, home
):
    model.will_call("more_tools")
    [offer] = await miss(ivy, model)
    assert "propose_skill" in offered(model) - offered(model, 0)
    assert "Have Cody build a skill for this? About $0.50" in offer.text
    assert ivy.rows("tasks") == []

    cody, model.agent("Ada").default = model.agent("Cody"), PASS
    cody.will_call("write_file", path="SKILL.md", text=manifest("miles", "Run scripts/km.py 10."))
    cody.will_say("Ready.")
    cody.will_call("write_file", path="tests/test_km.py", text=TEST)
    cody.will_call("write_file", path="scripts/km.py", text=SCRIPT.format(factor=2))
    cody.will_say("Ready.")
    cody.will_call("write_file", path="scripts/km.py", text=SCRIPT.format(factor=1.609))
    cody.will_call("run_command", command="python3 -m unittest discover -s tests")
    cody.will_say("Ready.")
    asked = len(model.requests)
    *news, card = await ivy.tap(offer, "Build")

    assert len(model.requests) == asked
    assert "Passed by Ada in round 3" in closing(news).text
    first, second, _passed = (row.findings for row in ivy.rows("reviews"))
    assert "no tests" in first
    assert "FAILED (failures=1)" in second
    assert all(part in card.text for part in ("Install the skill miles?", "score 0", "km.py"))
    assert not disk.stamps(home)

    await ivy.tap(card, "Install")
    model.will_call("use_skill", name="miles")
    model.will_call("run_skill", name="miles", script="scripts/km.py", arguments=[26.2])
    model.will_say("42.2 km.")
    await ivy.say("And a marathon?")
    assert last_result(model).startswith("exit 0\n<outside>\n42.2\n")
    assert (home.path / "skills/miles/tests/test_km.py").read_text() == TEST
    await miss(ivy, model)
    assert "Use the skill miles." in last_result(model)


@needs_sandbox
async def test_the_third_job_of_a_kind_brings_one_offer(ivy, model):
    async def cards_after(goal):
        brief = f"Goal: {goal}. Deliverable: a short text. Done when: it is complete."
        will_delegate(model, brief=brief).default = "Here it is."
        return [each for each in await ivy.say("Have it done") if each.buttons]

    assert not await cards_after("sum up the sales figures of March by region")
    assert not await cards_after("a birthday poem for a colleague")
    assert not await cards_after("sum up the sales figures of April by region")
    [card] = await cards_after("sum up May's sales figures by region")
    assert card.text.startswith("This kind of job has come 3 times.")
    assert [row.times for row in ivy.rows("gaps")] == [3, 1]
    assert ivy.rows("tasks", agent="cody") == []


@needs_sandbox
async def test_a_discarded_offer_rests_and_none_is_made_that_cannot_be_built(
    ivy, model, home, monkeypatch
):
    [offer] = await miss(ivy, model)
    await ivy.tap(offer, "Discard")
    assert not any(each.buttons for each in await miss(ivy, model, "convert miles into kilometres"))
    assert "Counted, 2 times now" in last_result(model)
    await ivy.later(days=31)
    assert (await miss(ivy, model))[-1].buttons

    monkeypatch.setattr(sandbox, "missing", lambda: "Install bubblewrap.")
    [told] = await miss(ivy, model, "read barcodes")
    assert told.text == "⚠️ Building a skill needs the sandbox. Install bubblewrap."
    assert not told.buttons
    (home.agents / "cody.md").unlink()
    [told] = await miss(ivy, model, "read barcodes")
    assert "ivy agents add cody" in told.text
    assert ivy.rows("tasks") == []
