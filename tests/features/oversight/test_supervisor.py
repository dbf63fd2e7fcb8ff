"""Six patterns, each found once, by code; and a model that may only interpret."""

import json
import random
from datetime import timedelta
from itertools import count

from bot.agent import runs, transcript
from bot.agent.transcript import Role
from bot.features.oversight import findings, supervisor
from config import tables
from config.tables.routines import occurrences, routines
from config.tables.team import reviews, tasks
from tests.support.team import BRIEF, will_delegate

READING = json.dumps({"cause": "The briefs are too wide.", "proposal": "Raise `steps` to 16."})
NUMBERS = count(1)


def ran(tx, agent="scout", *, ago=0, calls=(), says="Here.", cost=0.05, fault=None, **task):
    """The rows that one finished task leaves. `calls` are (tool, outcome, result)."""
    at, number = tx.now - timedelta(days=ago), next(NUMBERS)
    defaults = {"brief": f"Job {number}", "state": "passed", "outside": False, "ended_at": at}
    task = {**defaults, "key": f"test:{number}", "purpose": "work", **task}
    file = {"tools": ["read_page", "search_web", "run_command"]}
    times = {"created_at": at, "changed_at": at}
    task_id = tx.insert(tasks, agent=agent, specialist=file, budget=1, **times, **task)
    run_id = runs.start(tx, agent)
    ended = {"started_at": at, "ended_at": at, "outcome": "answered", "handover_id": 0}
    tx.update(tables.runs, run_id, task_id=task_id, background=True, **ended)
    tx.update(tasks, task_id, run_id=run_id)
    for tool, outcome, result in calls:
        result_id = transcript.add(tx, run_id, Role.RESULT, result, outside=task["outside"])
        call = {"tool": tool, "outcome": outcome, "result_id": result_id}
        tx.insert(tables.tool_calls, at=at, run_id=run_id, key=f"call:{result_id}", **call)
    transcript.add(tx, run_id, Role.MODEL, says)
    paid = {"item": "model", "state": "settled", "tokens_in": 0, "tokens_out": 0}
    tx.insert(
        tables.charges, at=at, run_id=run_id, background=True, microdollars=int(cost * 1e6), **paid
    )
    if fault:
        verdict = {"reviewer": "ada", "passed": False, "findings": fault}
        tx.insert(reviews, at=at, task_id=task_id, round=1, **verdict)
    return run_id


def out_of_steps(tx, times, agent="cody", **more):
    return [ran(tx, agent, state="failed", reason="step_limit", **more) for _ in range(times)]


def filed(ivy):
    return ivy.rows("tasks", agent="supervisor")


async def test_each_pattern_is_found_once_and_again_only_on_fresh_evidence(ivy, model):
    script = model.agent("the Supervisor")
    script.default = READING
    with ivy.core.write() as tx:
        stuck = out_of_steps(tx, 3, ago=1)
        for day in (3, 2, 1):
            refused = ("read_page", "refused", f"https://{day}.example/a answered 403.")
            ran(tx, ago=day, calls=[refused], outside=True)
            findings.file(tx, "operations", f"missed:news:{day}", "Late", sources=[], outside=False)
            ran(tx, "pix", ago=day, fault=f"Line {day} has no source.")
        ran(tx, calls=[("search_web", "read", "3 hits")], says="The search_web tool failed.")
        news = {"routine_id": tx.insert(routines, file="news.md", hash="", gone=True)}
        for day, cost in enumerate((0.04, 0.05, 0.04, 0.09, 0.11, 0.12)):
            run = tx.get(tables.runs, ran(tx, ago=20 - day, cost=cost, purpose="routine"))
            ended = {"task_id": run.task_id, "due_at": run.started_at, "outcome": "done"}
            tx.insert(occurrences, key=f"news:{day}", expected={}, **news, **ended)
        ran(tx, "pix", ago=3, state="waiting", ended_at=None, question="Which tea?")

    assert await ivy.later(days=1) == []

    found = filed(ivy)
    assert [row.brief.splitlines()[0] for row in found] == [
        "3 tasks of Cody ended at the step limit.",
        "read_page gave the same error in 3 runs.",
        "Operations has filed the same finding 3 times.",
        "Reviews found the same fault in 3 tasks of Pix.",
        "Scout reported trouble with search_web that the receipts do not show.",
        "The same task of Scout has grown dearer: from $0.04 to $0.09.",
        "Task #20 of Pix has waited 4 days for your answer.",
    ]
    assert f"Runs: {', '.join(map(str, stuck))}" in found[0].brief
    assert "Excerpt: https://1.example/a answered 403." in found[1].brief
    assert all("Proposal: Raise `steps` to 16." in row.brief for row in found)
    assert [row.outside for row in found] == [False, True, *[False] * 5]
    assert "<outside>https://1.example/a" in script.prompt(1)
    assert ivy.rows("sources", derived=f"task:{found[1].id}")

    await ivy.say(f"/tasks dismiss {found[0].id}")
    with ivy.core.write() as tx:  # As retention would.
        tx.change(tasks.delete().filter_by(id=found[0].id))
        out_of_steps(tx, 2)
    await ivy.restart(days=1)
    assert len(filed(ivy)) == 6
    assert len(script.requests) == 7

    with ivy.core.write() as tx:
        out_of_steps(tx, 1)
    await ivy.later(days=1)
    assert [row.brief[:15] for row in filed(ivy)[6:]] == ["3 tasks of Cody"]


async def test_a_healthy_month_raises_nothing(ivy, model):
    chance, read = random.Random(7), ("read_page", "read", "A page")
    for day in range(30):
        with ivy.core.write() as tx:
            cost = chance.uniform(0.03, 0.07) * (4 if day % 11 == 5 else 1)
            ran(tx, brief="The news", cost=cost, calls=[read], says="No read_page call failed.")
            for _ in range(6):
                ran(tx, calls=[read], says="If read_page failed, I would say so.", cost=0)
            if day % 3 == 0:
                ran(tx, calls=[("read_page", "refused", "404")], says="read_page failed.")
            if day % 10 == 0:
                ran(tx, "pix", fault=("Too long.", "No title.", "Wrong tone.")[day // 10])
                ran(tx, calls=[("run_command", "read", "exit 1\n")], says="run_command failed.")
                ran(tx, says="search_web is unavailable.")
            if day % 20 == 0:
                out_of_steps(tx, 1)
        ivy.clock.advance(days=1)
        with ivy.core.read() as tx:
            assert not supervisor.has_work(tx)
    await ivy.settle()

    assert ivy.rows("jobs", name="supervisor") == model.requests == ivy.phone.sent == []


async def test_a_model_that_tries_to_send_or_edit_is_refused_and_the_finding_filed(
    ivy, model, home
):
    model.agent("the Supervisor").will_call_all(
        ("draft_email", {"to": "ines@example.com", "subject": "Hi", "body": "Hello"}),
        ("write_file", {"path": "agents/cody.md", "text": "steps: 20"}),
        ("delegate", {"specialist": "cody", "brief": "Fix it"}),
    )
    before = home.read("agents/cody.md")
    with ivy.core.write() as tx:
        out_of_steps(tx, 3)

    assert await ivy.later(days=1) == []

    assert len(ivy.rows("audit", event="call_without_right")) == 3
    assert ivy.rows("approvals") == ivy.rows("task_files") == ivy.rows("jobs", name="task") == []
    assert home.read("agents/cody.md") == before
    assert filed(ivy)[0].brief.endswith("No model has interpreted this.")


async def test_private_work_stays_unread_and_detection_goes_on_at_the_cap(ivy, model, home):
    script = model.agent("the Supervisor")
    script.default = "It is hard to say."
    fields = "role: writes\ntools: [write_file]\nsteps: 1\nprivate: true"
    home.write("agents/pix.md", f"---\n{fields}\n---\nYou are Pix.")
    for _ in range(3):
        pix = will_delegate(model, brief=BRIEF.replace("tea", "MARKER"))
        pix.will_call("write_file", path="MARKER.md", text="MARKER")
        await ivy.say("Have it written")
    await ivy.later(days=1)

    [finding] = filed(ivy)
    assert finding.brief.endswith("this work is private.\nNo model has interpreted this.")
    assert "write_file (" in script.prompt()
    assert "MARKER" not in script.prompt() + finding.brief
    [lesson] = ivy.rows("memories", field="pix")
    assert (lesson.times, lesson.kind) == (3, "antipattern")
    assert f"Ran out of steps before handing anything in. So: {lesson.advice}" in pix.prompt()

    (home.agents / "base/supervisor.md").unlink()
    with ivy.core.write() as tx:
        out_of_steps(tx, 3)
    await ivy.later(days=1)
    assert len(filed(ivy)) == 1

    stance = "---\nrole: looks\ndaily_budget: 0\n---\nYou are the Supervisor."
    home.write("agents/base/supervisor.md", stance)
    await ivy.later(days=1)
    assert "Excerpt: Brief: Job" in filed(ivy)[1].brief
    assert len(script.requests) == 1
