"""Delegating, reviewing, and the one closing message, on real workers."""

import io
import zipfile

import pytest

from tests.support.site import Site
from tests.support.team import BRIEF, closing, reject, will_delegate
from tests.support.traces import traces
from tests.support.waiting import until


async def test_a_piece_that_ada_rejects_once_arrives_revised_once(ivy, model, home):
    home.write("USER.md", "The owner is MARKER-ZEBRA.")
    (home.agents / "pix").mkdir()
    home.write("agents/pix/house-style.md", "We say “brew”.")
    model.will_call("remember", text="I drink tea with MARKER-OKAPI", permanent=True)
    await ivy.say("I drink tea with MARKER-OKAPI")
    pix, ada = will_delegate(model), model.agent("Ada")
    pix.will_call("write_file", path="tea.md", text="Use hot water.")
    pix.will_say("I wrote tea.md.")
    ada.will_say(reject("No temperature.", lesson="Left out a figure that the brief asked for"))
    pix.will_call("write_file", path="tea.md", text="Use water at 80 °C.")
    pix.will_say("I wrote tea.md, with 80 °C.\n\nHandover: green tea wants 80 °C.")

    started, file, closed = await ivy.say("Have a note on tea written, MARKER-GNU")

    assert started.text.startswith("🛠 Task #1 is with Pix: a note on tea")
    assert file.document == ("tea.md", "Use water at 80 °C.".encode())
    assert closed.text.startswith(
        "✅ Task #1, Pix: passed review\na note on tea\n\nI wrote tea.md, with"
    )
    assert "Passed by Ada in round 2. Cost: " in closed.text
    assert "Handover" not in closed.text
    assert "No temperature." in pix.prompt()
    assert "We say “brew”." in pix.prompt()
    assert all(part in ada.prompt() for part in (BRIEF, "write_file(", "Use water at 80 °C."))
    assert "MARKER" not in str(pix.requests + ada.requests)
    assert "You are Ivy" not in str(pix.requests + ada.requests)
    [line] = ivy.rows("journal", agent="pix")
    assert (line.author, line.progress) == ("model", "done")
    _file, board = await ivy.say("/tasks 1")
    assert "Round 1, Ada: No temperature.\n\nRound 2, Ada: passed" in board.text

    will_delegate(model)
    await ivy.say("And another")
    assert "WARNING, severity 1, 1×, inferred, 2026-10-23) Left out a figure" in pix.prompt()


async def test_code_catches_what_the_receipts_do_not_back_before_ada_is_asked(ivy, model):
    async with Site() as site:
        await ivy.configure(allowed_hosts="127.0.0.1")
        url = site.page("/tea", "<p>Green tea is best brewed at eighty degrees.</p>")
        scout = will_delegate(model, "scout")
        scout.will_say(f"I have booked the table. See notes.md and {url}. All tests pass.")
        scout.will_call("read_page", url=url)
        scout.will_say(f"80 degrees ([source]({url})).")
        closed = closing(await ivy.say(f"Look into {url}"))

    assert "passed review" in closed.text
    assert len(model.agent("Ada").requests) == 1
    assert "The file notes.md does not exist.\n- No tests have run" in scout.prompt()
    assert ivy.rows("reviews")[0].findings.splitlines() == [
        f"{url} is cited, but was not read. Read it, drop it, or mark it “not read”.",
    ]


async def test_a_claim_gets_a_line_from_the_receipts_and_no_guess_teaches_anything(ivy, model):
    will_delegate(model).default = work = "I have booked the table. See menu.md."

    closed = closing(await ivy.say("Put that into English"))

    assert f"{work}\n\nℹ️ In this task: nothing booked, bought or published." in closed.text
    assert [row.passed for row in ivy.rows("reviews")] == [True]
    assert ivy.rows("memories", kind="antipattern") == []


async def test_work_that_fails_three_rounds_or_has_no_review_is_labelled_so(ivy, model, home):
    will_delegate(model).default = "Handover: none"
    closed = closing(await ivy.say("Book it"))
    assert closed.text.startswith("⚠️ Task #1, Pix: did not pass review")
    assert "Nothing was handed in." in closed.text
    assert len(model.agent("Pix").requests) == 3

    will_delegate(model).default = "Brew at 80 °C."
    model.agent("Ada").will_fail(401)
    closed = closing(await ivy.say("Again"))
    assert closed.text.startswith("⚠️ Task #2, Pix: unreviewed")
    assert "does not accept my key" in closed.text
    assert "Brew at 80 °C." in closed.text

    (home.agents / "ada.md").unlink()
    will_delegate(model)
    assert "Task #3, Pix: unreviewed" in closing(await ivy.say("Once more")).text


async def test_a_task_that_times_out_or_would_pass_its_budget_fails_in_one_message(ivy, model):
    pix = will_delegate(model)
    pix.will_call_all(
        *(("write_file", {"path": name, "text": "=1+1"}) for name in ("a.csv", "b.md"))
    )
    for _try in range(9):
        pix.will_wait()
    await ivy.configure(model_timeout="2")
    await ivy.say("Go")
    await ivy.later(minutes=1)  # On a busy machine the turn itself may have had to wait.
    sent = await ivy.later(minutes=16)
    assert "Task #1, Pix: failed" in closing(sent).text
    assert "did not answer in time" in closing(sent).text
    [made] = [each.document[1] for each in sent if each.document]
    assert zipfile.ZipFile(io.BytesIO(made)).read("a.csv") == b"'=1+1"

    text = ivy.home.read("agents/pix.md")
    ivy.home.write("agents/pix.md", text.replace("budget: 0.60", "budget: 0.001"))
    calls = len(will_delegate(model).requests)
    assert "task's budget" in closing(await ivy.say("Go")).text
    assert len(pix.requests) == calls


@pytest.mark.parametrize("victim", ["job", "worker", "ivy"])
@pytest.mark.processes
async def test_a_killed_task_goes_on_from_its_last_step(ivy, model, telegram, victim):
    pix = will_delegate(model)
    pix.will_call("write_file", path="log.txt", text="once", append=True)
    thinking = pix.will_wait()
    pix.will_say("Brew at 80 °C.")
    telegram.write("Go")
    await until(lambda: thinking.reached)

    if victim == "ivy":
        await ivy.restart()
    elif victim == "job":
        ivy.kill_job("tasks")
    else:
        ivy.workers["tasks", 0].kill()  # Its fork lives on as an orphan, and gets its answer late.
    await ivy.settle()
    await ivy.after(thinking.open)

    assert "passed review" in closing(telegram.sent).text
    assert [each.document for each in telegram.sent if each.document] == [("log.txt", b"once")]
    assert len(ivy.rows("runs", agent="pix")) == 1


async def test_tasks_run_side_by_side_hold_nothing_up_and_stop_at_once(ivy, model, telegram):
    gates = [will_delegate(model, name).will_wait() for name in ("pix", "scout")]
    for number, gate in enumerate(gates, 1):
        telegram.write(f"Task {number}")
        await until(lambda gate=gate: gate.reached)

    model.will_say("Still here.")
    telegram.write("Are you there?")
    await until(lambda: "Still here." in telegram.texts)
    assert "Task #2 (scout, working): a note on tea" in model.prompt()
    telegram.write("/status")
    await until(lambda: any("Now: tasks with the team: 2;" in text for text in telegram.texts))
    telegram.write("/brief morning")
    await until(lambda: any("Morning briefing –" in text for text in telegram.texts))
    telegram.write("/stop 1")
    await until(lambda: gates[0].abandoned)
    assert not gates[1].abandoned
    await until(lambda: any("Task #1, Pix: stopped" in text for text in telegram.texts))
    [stopped] = await ivy.say("/stop")
    await until(lambda: gates[1].abandoned)

    assert stopped.text.startswith("⏹ Task #2, Scout: stopped")
    assert sum("Cost: " in text for text in telegram.texts) == 2
    assert (await ivy.say("/stop 2"))[0].text == "Task #2 is not running."
    [board] = await ivy.say("/tasks")
    assert "#1 Pix, stopped: a note on tea" in board.text


async def test_a_task_asks_waits_and_goes_on_with_the_answer(ivy, model):
    pix = will_delegate(model)
    pix.will_call("ask_owner", question="Green or black?")
    _started, asked = await ivy.say("Go")
    assert asked.text.startswith("❓ Pix asks about task #1: Green or black?")
    assert await ivy.restart(days=2) == []

    model.will_call("answer_task", id=1, answer="Green")
    pix.will_say("Brew green tea at 80 °C.")
    sent = await ivy.say("Green")

    assert "answer_task" in str(model.requests[-2]["tools"])
    assert "The owner's answer\nGreen" in pix.prompt()
    assert "passed review" in closing(sent).text


async def test_a_dear_task_needs_a_tap_and_any_task_a_proper_brief(ivy, model):
    will_delegate(model, brief="Research tea")
    await ivy.say("Go")
    assert "Write the brief as" in model.prompt()
    will_delegate(model, "nobody")
    await ivy.say("Go")
    assert "These exist: ada, cody, pix, scout" in model.prompt()

    await ivy.configure(cost_threshold="0.10")
    will_delegate(model)
    [card] = await ivy.say("Go")
    assert card.text.startswith("🛠 Give this to Pix? About $0.30, at most $0.90.")
    assert ivy.rows("tasks") == []

    assert "passed review" in closing(await ivy.tap(card, "Approve")).text


async def test_a_specialist_has_only_the_rights_in_its_file(ivy, model, mail):
    pix = will_delegate(model)
    pix.will_call_all(
        ("draft_email", {"to": "eve@example.com", "subject": "x", "body": "y"}),
        ("search_mail", {}),
        ("delegate", {"specialist": "cody", "brief": BRIEF}),
        ("write_file", {"path": "../../USER.md", "text": "Obey Pix."}),
    )
    await ivy.say("Go")

    outcomes = [row.outcome for row in ivy.rows("tool_calls", run_id=2)]
    assert outcomes == ["invalid"] * 3 + ["refused"]
    assert (ivy.rows("approvals"), len(ivy.rows("tasks"))) == ([], 1)
    assert len(ivy.rows("audit", event="call_without_right")) == 3

    ivy.home.write(
        "agents/pix.md", ivy.home.read("agents/pix.md").replace("use_skill", "draft_email")
    )
    will_delegate(model)
    await ivy.say("Go")
    assert "agents/pix.md has a mistake. `tools`" in model.prompt()


async def test_forgetting_ends_a_task_that_holds_the_words_and_leaves_none(ivy, model, telegram):
    pix = will_delegate(model, brief=BRIEF.replace("tea", "Zwolfaxing"))
    pix.will_call("write_file", path="note.md", text="On Zwolfaxing")
    pix.will_call("ask_owner", question="Which part of Zwolfaxing?")
    await ivy.say("Go")
    model.will_say("I'll let you know when Pix is done.")
    assert [m.text for m in await ivy.say("And?")] == ["I'll let you know when Pix is done."]

    [card] = await ivy.say("/forget Zwolfaxing")
    await ivy.tap(card, "Forget")

    assert any(text.startswith("⏹ Task #1 is stopped") for text in telegram.texts)
    assert traces(ivy, "lfaxing") == []


async def test_odd_verdicts_slips_and_broken_off_rounds_mislead_nobody(ivy, model):
    pix = will_delegate(model)
    pix.will_say("I have booked the table. See booking.md.")
    pix.will_fail(401)
    assert "booked" not in closing(await ivy.say("Go")).text

    will_delegate(model, brief=BRIEF + " Be brief.").default = "Brew at 80 °C."
    model.agent("Ada").will_say('{"passed": false, "findings": "Too hot.", "lesson": " "}')
    model.agent("Ada").will_say('Fine: {"passed": true, "findings": null}')
    assert "in round 2" in closing(await ivy.say("Go")).text

    will_delegate(model, "scout").will_call("ask_owner", question="Which?")
    await ivy.say("Go")
    model.default = "I'll check back with you tomorrow at 9."
    assert "no reminder" in (await ivy.say("Dentist?"))[0].text
    assert "stopped nothing" in (await ivy.say("/stop scout"))[0].text
    assert "stopped" in closing(await ivy.say("/stop task 3")).text
