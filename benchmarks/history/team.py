"""Tasks, with their rounds of review."""

import json
from datetime import timedelta
from functools import cache
from importlib.resources import files

from benchmarks.history import rows, texts
from benchmarks.history.book import Book, Record, Scene
from bot.features.team import agents, tasks

_REJECTED = ("rejected", "⚠️", "did not pass review")


def begin(book: Book, key: str, source: str, agent: str, brief: str) -> Record:
    task = book.add(
        "tasks",
        key=key,
        agent=agent,
        specialist=_profile(agent),
        reviewer=_profile(agents.REVIEWER),
        purpose="work",
        brief=brief,
        outside=False,
        channel=rows.CHANNEL,
        budget=0.9,
        state="working",
        created_at=book.now,
        changed_at=book.now,
    )
    book.derive(f"task:{task.id}", source)
    book.audit(source, "delegated", f"task:{task.id}", agent)
    return task


def work(book: Book, task: Record, path: str, content: str) -> Scene:
    ref, runs = f"task:{task.id}", []
    job = rows.start_job(book, f"{ref}:0", "task", task=task.id)
    [faults] = book.chance.choices(range(tasks.MOST_ROUNDS + 1), (70, 22, 6, 2))
    given = f"# Brief\n{task.brief}"
    for number in range(1, min(faults + 1, tasks.MOST_ROUNDS) + 1):
        run = _start(book, task, job, task.agent, given)
        rows.call(book, run, "write_file", "Written.", {"path": path, "text": content})
        report = rows.complete(book, run, f"I wrote {path}.")
        rows.end_run(book, run)
        yield timedelta(seconds=book.chance.randint(30, 150))
        review = _start(book, task, job, agents.REVIEWER, f"# The answer under review\n{content}")
        passed = number > faults
        given = "" if passed else book.chance.choice(texts.FINDINGS)
        rows.complete(book, review, json.dumps({"passed": passed, "findings": [given][passed:]}))
        rows.end_run(book, review)
        verdict = {"reviewer": agents.REVIEWER, "passed": passed, "findings": given}
        book.add("reviews", at=book.now, task_id=task.id, round=number, **verdict)
        runs += [run, review]
    book.add("task_files", task_id=task.id, path=path, content=content.encode(), changed=True)
    state, sign, label = ("passed", "✅", "passed review") if passed else _REJECTED
    ending = {"state": state, "reason": state, "round": number, "report_id": report.id}
    book.change(task, ended_at=book.now, changed_at=book.now, **ending)
    rows.end_job(book, job)
    book.audit(task.agent, f"task_{state}", ref, state)
    rows.hand_over(
        book, runs, f"Task #{task.id} {state}: {tasks.headline(task.brief)}.", ref, "engine"
    )
    stored = {"name": path, "media_type": "text/markdown", "content": content.encode()}
    file = book.add("files", at=book.now, **stored)
    book.derive(f"file:{file.id}", ref)
    title = f"Task #{task.id}, {task.agent.title()}: {label}"
    text = f"{sign} **{title}**\n{tasks.headline(task.brief)}\n\n{report.text}"
    payload = {"text": text, "title": title, "file_id": file.id}
    rows.send(book, f"{ref}:closed", "result", payload, ref, f"message:{report.id}")


def ask_owner(book: Book, task: Record) -> Scene:
    yield timedelta(seconds=5)
    ref, question = f"task:{task.id}", "Is this for clients, or only for you?"
    job = rows.start_job(book, f"{ref}:0", "task", task=task.id)
    run = _start(book, task, job, task.agent, f"# Brief\n{task.brief}")
    key, source = rows.call(book, run, "ask_owner", "Asked.", {"question": question})
    rows.end_run(book, run)
    book.change(task, state="waiting", question=question, changed_at=book.now)
    rows.end_job(book, job)
    rows.hand_over(book, [run], f"{task.agent}: answered.", f"run:{run.id}", "engine")
    text = f"❓ **Task #{task.id}, {task.agent.title()} asks:** {question}"
    rows.send(book, key, "result", {"text": text}, source, ref)


def _start(book: Book, task: Record, job: Record, agent: str, text: str) -> Record:
    run = rows.start_run(book, agent, job, task_id=task.id, tier="standard", allowance=0.6)
    book.derive(f"message:{rows.say(book, run, 'input', text).id}", f"task:{task.id}")
    book.change(task, job_id=job.id, run_id=run.id)
    return run


@cache
def _profile(name: str) -> dict:
    path = f"agents/{name}.md"
    text = files("config").joinpath(f"templates/{path}").read_text()
    return agents.parse(name, text, path).model_dump(mode="json")
