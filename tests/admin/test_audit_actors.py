"""The audit trail credits each event to whoever really did it, in its lines and in its filter."""

import pytest

from bot.features.skills import disk
from tests.admin.test_console_work import edit
from tests.features.mail.test_drafts import draft
from tests.features.mail.test_mail_sending import edit_elsewhere
from tests.support.skills import needs_sandbox, noticed, write_skill
from tests.support.team import reject, will_delegate


async def credited(room, event):
    """Who the newest such event is shown to be by, and the filters that find it."""
    found = []
    for actor in ("owner", "ivy", "guard", "clock", "others"):
        await room.open(f"audit?event={event}&actor={actor}")
        lines = await room.page.locator(".trail .small > .faint").all_inner_texts()
        found += [(line.partition(" · ")[0], actor) for line in lines]
    return found


async def test_a_stop_is_the_owners(room, ivy, model):
    will_delegate(model).will_call("ask_owner", question="Green or black?")
    await ivy.say("Have a note on tea written")

    await ivy.say("/stop 1")

    assert await credited(room, "task_stopped") == [("You", "owner")]
    assert [row.actor for row in ivy.rows("audit", event="task_stopped")] == ["owner"]


async def test_calling_a_mail_back_is_the_owners(room, ivy, model, mail):
    card = await draft(ivy, model)
    await mail.stop_smtp()
    await ivy.tap(card, "Send")

    await ivy.say("/stop")

    assert await credited(room, "failed") == [("You", "owner")]


async def test_a_mail_rewritten_by_hand_is_the_owners(room, ivy, model, mail):
    await ivy.tap(await draft(ivy, model), "Edit")
    await room.open("approvals")

    await edit(room, Text="One o'clock?")

    assert await credited(room, "proposed") == [("You", "owner"), ("Ivy", "ivy")]
    await room.open("why?ref=approval:1")
    assert "replaced You" in await room.text()  # Not the tap on Edit that came before.


async def test_a_mail_rewritten_in_a_mail_program_is_the_owners(ivy, model, mail):
    card = await draft(ivy, model)
    edit_elsewhere(mail)

    await ivy.tap(card, "Send")

    assert ivy.rows("audit", event="proposed")[-1].actor == "owner"


@pytest.mark.databases
async def test_a_snooze_is_the_owners_and_an_answer_is_ivys(room, ivy, database):
    await ivy.say("/remind in 5 minutes Tea")
    [ring] = await ivy.later(minutes=5)

    await ivy.tap(ring, "Snooze 15 min")
    await ivy.say("/help")

    assert await credited(room, "reminder_set") == [("You", "owner")] * 2
    assert set(await credited(room, "queued")) == {("Ivy", "ivy")}


async def test_a_rejection_is_the_reviewers(room, ivy, model):
    pix, ada = will_delegate(model), model.agent("Ada")
    for _round in range(3):
        pix.will_say("Eighty degrees.")
        ada.will_say(reject("Too short."))
    await ivy.say("Have a note on tea written")

    assert await credited(room, "task_rejected") == [("Ada", "others")]
    assert await credited(room, "delegated") == [("Ivy", "ivy")]


@needs_sandbox
async def test_a_specialists_tool_call_is_the_specialists(room, ivy, model, home):
    files = {"scripts/brew.py": "print(80)"}
    await noticed(ivy, lambda: write_skill(disk.root(home), "tea", files=files))
    cody = will_delegate(model, "cody")
    cody.will_call("use_skill", name="tea")
    cody.will_call("run_skill", name="tea", script="brew.py")
    cody.will_say("Eighty degrees.")

    await ivy.say("Have it worked out")

    assert await credited(room, "skill_run") == [("Cody", "others")]
