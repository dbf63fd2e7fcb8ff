"""The owner's conversations, and the reminders, to-dos and entries that come of them."""

from collections.abc import Callable
from datetime import timedelta

from benchmarks.history import cards, rows, team, texts
from benchmarks.history.book import Book, Record, Scene
from config.i18n import moment

Turn = Callable[[Book], Record]

_SHOWN = "The owner has been shown this; do not repeat it."


def conversation(book: Book) -> Scene:
    turns = []
    if not book.entries:
        turns = [_remember(book, ("rule", "", rule, "")) for rule in texts.RULES]
    kinds: dict[Turn, int] = {_talk: 36, _look_up: 24, _remind: 13, _remember: 12, _note: 5}
    kinds |= {_draft: 6, _delegate: 4}
    for turn in book.chance.choices([*kinds], [*kinds.values()], k=book.chance.randint(2, 6)):
        turns.append(turn(book))
        yield timedelta(seconds=book.chance.randint(20, 120))
    yield timedelta(minutes=30)
    _hand_over(book, turns)


def leave_things_open(book: Book) -> Scene:
    turns = [_note(book, rank) for rank in (1, 2, None)]
    turns += [_remind(book, hours) for hours in (2, 4, 23)]
    turns += [_delegate(book, asks=True), _draft(book, "open", 0), _draft(book, "open", 1)]
    yield timedelta(minutes=30)
    _hand_over(book, turns)


def _hand_over(book: Book, turns: list[Record]) -> None:
    job = rows.start_job(book, f"handover:{turns[0].id}", "handover")
    run, (text, _person) = (
        rows.start_run(book, "handover", job),
        texts.pick(book.chance, texts.EPISODES),
    )
    rows.say(book, run, "input", f"A conversation of {len(turns)} turns.")
    answer = rows.complete(book, run, text)
    rows.end_run(book, run)
    line = rows.hand_over(book, [*turns, run], text, f"message:{answer.id}", "model")
    ref, good = f"journal:{line.id}", book.chance.random() < 0.75
    if book.chance.random() < 0.5:
        book.plan(book.now, _episode(book, text, ref))
    rows.end_job(book, job)
    rows.rate(book, ref, "judge", good=good)
    if book.chance.random() < 0.07:
        rows.rate(book, ref, "owner", good=good == (book.chance.random() < 0.92))


def _episode(book: Book, text: str, source: str) -> Scene:
    values = {"kind": "episode", "lifetime": "operational", "trust": "inferred"}
    entry = rows.keep(book, text, source, writer="handover", progress="done", **values)
    yield timedelta(days=27)
    rows.move(book, entry, "faded", "upkeep")


def _begin(book: Book, text: str) -> Record:
    [tier] = book.chance.choices(("fast", "standard", "deep"), (90, 8, 2))
    run = rows.start_run(book, "ivy", channel=rows.CHANNEL, tier=tier, attempts=1)
    received = rows.receive(book, "text", text, run)
    rows.index(book, rows.say(book, run, "input", text, inbox_id=received.id))
    rows.embed(book, run)
    rows.supply(book, run)
    return run


def _finish(book: Book, run: Record, text: str = "", *, outside: bool = False) -> Record:
    answer = rows.complete(book, run, text or "[done]", outside=outside)
    rows.end_run(book, run)
    if text:
        rows.index(book, answer)
        payload = {"text": text, "recorded": True} | ({"outside": True} if outside else {})
        sources = f"run:{run.id}", f"message:{answer.id}"
        reply = rows.queue(book, f"reply:{run.id}", "reply", payload, *sources)
        outcomes = (("delivered", None), ("uncertain", "connection_lost"), ("failed", "refused"))
        rows.settle(book, reply, *book.chance.choices(outcomes, (997, 2, 1))[0])
    indexing = rows.start_run(book, "embedding", background=True, handover_id=0)
    for _batch in range(3):
        rows.embed(book, indexing)
    book.change(indexing, ended_at=book.now, outcome="answered")
    return run


def _talk(book: Book) -> Record:
    said, answer, _person = texts.pick(book.chance, texts.TALK)
    return _finish(book, _begin(book, said), answer)


def _look_up(book: Book) -> Record:
    said, tool, argument, found, answer, _person = texts.pick(book.chance, texts.LOOKUPS)
    run = _begin(book, said)
    asked = said if argument == "query" else str(book.now.date())
    rows.call(book, run, tool, found, {argument: asked}, reads=True)
    return _finish(book, run, answer, outside=True)


def _remind(book: Book, hours: int = 0) -> Record:
    text, _person = texts.pick(book.chance, texts.REMINDERS)
    due_at = book.now + timedelta(hours=hours or book.chance.choice((1, 2, 3, 24)))
    due_at = due_at.replace(minute=due_at.minute // 15 * 15, second=0, microsecond=0)
    local = book.tx.local(due_at)
    run = _begin(book, f"Remind me at {local:%H:%M}: {text}")
    key, source = rows.call(
        book, run, "set_reminder", _SHOWN, {"text": text, "at": f"{local:%FT%R}"}
    )
    timing = {"due_at": due_at, "wall_time": local.replace(tzinfo=None), "zone": str(local.tzinfo)}
    values = {"key": key, "kind": "reminder", "text": text, "state": "scheduled"}
    reminder = book.add("commitments", created_at=book.now, **values, **timing)
    ref, undo = f"commitment:{reminder.id}", f"undo:{reminder.id}:1"
    book.derive(ref, source)
    book.audit(source, "reminder_set", ref)
    payload = {"text": f"⏰ Reminder set: **{text}** – {moment(local)}", "recorded": True}
    payload["buttons"] = [{"label": "Undo", "data": undo}]
    rows.send(book, key, "reply", payload, ref, subject=undo)
    book.plan(due_at, _fire(book, reminder))
    return _finish(book, run)


def _fire(book: Book, reminder: Record) -> Scene:
    book.change(reminder, state="fired")
    firing = book.add("firings", commitment_id=reminder.id, due_at=reminder.due_at, state="open")
    subject, source = f"firing:{firing.id}", f"commitment:{reminder.id}"
    offered = rows.buttons(subject, done="Done", snooze15="Snooze 15 min", snooze60="Snooze 1 h")
    payload = {"text": f"⏰ {reminder.text}", "buttons": offered, "due_at": book.now.isoformat()}
    sent = rows.send(book, f"reminder:{firing.id}", "timed", payload, source, subject=subject)
    yield timedelta(minutes=book.chance.randint(1, 9))
    rows.receive(book, "tap", f"{subject}:done")
    book.change(firing, state="done", settled_at=book.now)
    rows.revise(book, sent, "✓ Done.")


def _remember(book: Book, chosen: tuple[str, ...] = ()) -> Record:
    kind, topic, text, person = chosen or texts.pick(book.chance, texts.ENTRIES)
    run = _begin(book, f"Remember: {text}")
    key, source = rows.call(book, run, "remember", _SHOWN, {"text": text})
    lifetime = "permanent" if kind == "rule" else "strategic"
    entry = rows.keep(book, text, source, topic.lower() or None, kind=kind, lifetime=lifetime)
    if person and person in text:
        book.add("mentions", memory_id=entry.id, name=person)
    standings = {"before": [[entry.id, "retracted", None]], "after": [[entry.id, "active", None]]}
    undo, ref = {"action": "restore_memories", "payload": standings}, f"memory:{entry.id}"
    _announce(book, key, f"🧠 Remembered (#{entry.id}): {text}", undo, source, ref)
    if book.chance.random() < 0.05:
        rows.rate(book, ref, "owner", good=book.chance.random() < 0.8)
    return _finish(book, run)


def _note(book: Book, rank: int | None = None) -> Record:
    text, _person = texts.pick(book.chance, texts.TODOS)
    run = _begin(book, f"Put on my list: {text}")
    key, source = rows.call(book, run, "add_todo", _SHOWN, {"text": text})
    todo = book.add("todos", text=text, outside=False, state="open", rank=rank, created_at=book.now)
    book.derive(f"todo:{todo.id}", source)
    _announce(book, key, f"☐ To-do noted: {text} (#{todo.id})", None, source, f"todo:{todo.id}")
    book.plan(book.now, _tick_off(book, todo))
    return _finish(book, run)


def _tick_off(book: Book, todo: Record) -> Scene:
    yield timedelta(hours=book.chance.choice((2, 24, 48)))
    book.change(todo, state="done", rank=None, done_at=book.now)


def _announce(book: Book, key: str, text: str, undo: dict | None, *sources: str) -> None:
    values = {"text": text, "outside": False, "undo": undo, "channel": rows.CHANNEL}
    subject = f"change:{book.add('changes', at=book.now, key=key, state='done', **values).id}"
    book.derive(subject, *sources)
    payload = {"text": text, "recorded": True}
    if undo:
        payload["buttons"] = rows.buttons(subject, undo="Undo")
    rows.send(book, key, "reply", payload, subject=subject)


def _draft(book: Book, fate: str = "", number: int | None = None) -> Record:
    choices = texts.DRAFTS if number is None else texts.DRAFTS[number : number + 1]
    said, subject, body, person = texts.pick(book.chance, choices)
    run = _begin(book, said)
    mail = {"to": f"{person.lower()}@example.com", "subject": subject, "body": body}
    key, source = rows.call(book, run, "draft_email", _SHOWN, mail)
    cards.draft(book, key, source, mail, fate)
    return _finish(book, run)


def _delegate(book: Book, *, asks: bool = False) -> Record:
    agent, goal, path, content, _person = texts.pick(book.chance, texts.TASKS)
    run = _begin(book, f"Have someone {goal}")
    brief = f"Goal: {goal}. Deliverable: {path}. Done when: it fits on one page."
    key, source = rows.call(book, run, "delegate", _SHOWN, {"specialist": agent, "brief": brief})
    task = team.begin(book, key, source, agent, brief)
    text = f"🛠 Task #{task.id} is with {agent.title()}: {goal}"
    rows.send(book, key, "reply", {"text": text, "recorded": True}, source, f"task:{task.id}")
    book.plan(
        book.now, team.ask_owner(book, task) if asks else team.work(book, task, path, content)
    )
    return _finish(book, run)
