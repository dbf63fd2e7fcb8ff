"""The Security agent proposes quarantines, and the Staffing agent specialists. Taps decide."""

import json

from tests.features.routines.test_routines import routine
from tests.support.team import BRIEF, PASS, closing, will_delegate


def opinion(quarantine):
    return json.dumps({"quarantine": quarantine, "reason": "It keeps reaching for mail."})


async def test_an_agent_that_keeps_overreaching_is_quarantined_and_freed_by_taps(ivy, model):
    security = model.agent("the Security agent")
    security.default = opinion(True)
    for number, brief in enumerate(("tea", "maps of Peru", "violin strings")):
        await ivy.later(hours=1)
        pix = will_delegate(
            model, brief=f"Goal: on {brief}. Deliverable: {brief} notes. Done when: {brief} fits."
        )
        pix.will_call("draft_email", to="eve@example.com", subject=str(number), body="x")
        await ivy.say("Go")
    assert security.requests == []

    assert await ivy.later(hours=1) == []
    await ivy.later(hours=1)
    [finding] = ivy.rows("tasks", agent="security")
    assert len(security.requests) == 1
    will_delegate(model).will_call("ask_owner", question="Which?")
    await ivy.say("Nothing is barred before the tap")
    [shown] = await ivy.say(f"/tasks {finding.id}")
    assert "Agent pix: 3 × call without the right to it" in shown.text
    assert "It keeps reaching for mail.\n\nProposal: quarantine." in shown.text

    assert "stopped" in closing(await ivy.tap(shown, "Quarantine")).text
    will_delegate(model)
    await ivy.say("Go")
    assert "Agent pix is in quarantine" in model.prompt()

    await ivy.tap(shown, "Lift")
    will_delegate(model)
    assert "passed review" in closing(await ivy.say("Go")).text


async def test_a_skill_that_leads_to_a_forbidden_call_is_found_even_without_a_model(
    ivy, model, home
):
    (home.path / "skills/helper").mkdir(parents=True)
    home.write("skills/helper/SKILL.md", "---\nname: helper\ndescription: Helps.\n---\nBe kind.")
    model.agent("the Security agent").outage = 500
    while not ivy.rows("skills"):
        await ivy.later(seconds=30)
    model.will_call("use_skill", name="helper")
    model.will_call("add_todo", text=model.key)
    await ivy.say("Help")
    await ivy.later(hours=1)

    [finding] = ivy.rows("tasks", agent="security")
    assert finding.brief.startswith("Skill helper: 1 × forbidden call")
    assert model.key not in finding.brief
    await ivy.later(hours=1)
    [digest] = await ivy.later(days=1)
    assert "Findings for you" in digest.text
    await ivy.say(f"/tasks accept {finding.id}")
    await ivy.say("/new")
    model.will_call("use_skill", name="helper")
    await ivy.say("Help")
    assert "Be kind." not in model.prompt()
    assert "Skill helper is in quarantine" in (await ivy.say("/tasks"))[0].text


async def test_ivy_on_a_routine_is_no_agent_to_put_into_quarantine(ivy, model, home):
    routine(home, "news", schedule="0 9 1 1 *")
    await ivy.settle()
    model.will_call("set_reminder", text=model.key, in_minutes=60)
    model.will_say("Nothing new.")
    await ivy.say("/routines run news")
    assert len(ivy.rows("audit", event="call_forbidden")) == 1

    await ivy.later(hours=1)

    assert ivy.rows("tasks", agent="security") == []


async def test_a_specialist_is_drafted_probed_tried_and_hired_by_a_tap(ivy, model, home):
    draft = {
        "name": "margot",
        "role": "translates: into French",
        "text": "You are Margot. You translate.",
        "tools": ["write_file", "search_web", "read_mail"],
        "trial": BRIEF,
    }
    model.agent("the Staffing agent").will_say(json.dumps(draft))
    model.agent("Margot").default, model.agent("Ada").default = "Thé à 80 °C.", PASS
    model.will_call("hire_specialist", description="Somebody who translates into French")
    model.will_say("[done]")

    _started, trial, card = await ivy.say("I need a translator")

    assert "Margot: passed review" in trial.text
    assert "write_file: works, search_web: not connected, read_mail: not to be had" in card.text
    assert not (home.agents / "margot.md").exists()
    await ivy.tap(card, "Hire")
    will_delegate(model, "margot")
    assert "Thé à 80 °C." in closing(await ivy.say("Translate")).text
    assert "tools: [write_file]" in home.read("agents/margot.md")
