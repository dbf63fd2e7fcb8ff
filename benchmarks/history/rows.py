"""The rows that runs, messages and entries leave behind."""

import json
from functools import cache

from benchmarks.history.book import Book, Record
from bot.memory.search.full_text import Shelf
from bot.readers import words
from guard.payloads import fingerprint

CHANNEL = "telegram"
# Dollars for a million tokens in and out.
_MODELS = {
    "fast": ("anthropic/claude-haiku-4-5", 1, 5),
    "standard": ("anthropic/claude-sonnet-4-5", 3, 15),
    "deep": ("anthropic/claude-opus-4-5", 5, 25),
}
_DAYS_BETWEEN_LOCAL_TRIALS = 19


def start_run(book: Book, agent: str, job: Record | None = None, **more: object) -> Record:
    values = {"tier": "fast", "background": bool(job), "job_id": job and job.id} | more
    return book.add("runs", agent=agent, started_at=book.now, **values)


def end_run(book: Book, run: Record) -> None:
    book.change(run, ended_at=book.now, outcome="answered")


def say(book: Book, run: Record, role: str, text: str, **more: object) -> Record:
    values = {"at": book.now, "run_id": run.id, "in_chat": bool(run.channel)}
    return book.add("messages", role=role, text=text, **values, **more)


def complete(book: Book, run: Record, text: str, **more: object) -> Record:
    model, price_in, price_out = _MODELS[run.tier]
    tokens_in, tokens_out = book.chance.randint(900, 4200), book.chance.randint(20, 160)
    cached = int(tokens_in * book.chance.choice((0, 0.8, 0.9, 0.9)))
    cost = round((tokens_in - 0.9 * cached) * price_in + tokens_out * price_out)
    if run.tier == "fast" and book.now.toordinal() % _DAYS_BETWEEN_LOCAL_TRIALS == 0:
        model, cost, cached = "ollama_chat/qwen3:8b", None, 0
    _charge(book, run, model, cost, tokens_in, tokens_cached=cached, tokens_out=tokens_out)
    book.spend(1.5)
    return say(book, run, "model", text, **more)


def embed(book: Book, run: Record) -> None:
    _charge(book, run, "openai/text-embedding-3-small", 1, book.chance.randint(8, 50), tokens_out=0)


def _charge(book: Book, run: Record, item: str, cost: int | None, tokens: int, **more: int) -> None:
    values = {"run_id": run.id, "tier": run.tier, "background": run.background, **more}
    values |= {"item": item, "microdollars": cost, "tokens_in": tokens}
    book.add("charges", at=book.now, state="settled", **values)


def call(
    book: Book, run: Record, tool: str, result: str, arguments: dict, *, reads: bool = False
) -> tuple[str, str]:
    """The call's key, and the reference that its effects name as their source."""
    asked = {"id": f"call_{book.last_id['tool_calls']}", "name": tool}
    step = complete(book, run, "", data={"calls": [asked | {"arguments": json.dumps(arguments)}]})
    answer = say(book, run, "result", result, parent_id=step.id, outside=reads)
    values = {"run_id": run.id, "tool": tool, "outcome": "read" if reads else "changed"}
    key = f"call:{step.id}:0"
    book.add("tool_calls", at=book.now, key=key, result_id=answer.id, **values)
    return key, f"message:{step.id}"


def receive(book: Book, kind: str, text: str, run: Record | None = None) -> Record:
    number = book.last_id["inbox"] + 1
    return book.add(
        "inbox",
        channel=CHANNEL,
        external_id=f"history:{number}",
        sender="1001",
        platform_id=f"in{number}" if run else None,
        kind=kind,
        text=text,
        sent_at=book.now,
        received_at=book.now,
        state="handled",
        run_id=run and run.id,
    )


def queue(book: Book, key: str, kind: str, payload: dict, *sources: str, **more: object) -> Record:
    values = {"action": "message", "target": CHANNEL, "state": "pending"} | more
    times = dict.fromkeys(("created_at", "changed_at"), book.now)
    row = book.add("outbox", key=key, kind=kind, payload=payload, **times, **values)
    book.derive(f"outbox:{row.id}", row.subject, *sources)
    return row


def settle(book: Book, row: Record, state: str = "delivered", reason: str | None = None) -> Record:
    book.spend(0.3)
    times = dict.fromkeys(("changed_at", "settled_at"), book.now)
    tried = state != "skipped" and reason != "carried"
    admitted_at = book.now if tried else None
    book.change(row, state=state, reason=reason, due_at=None, admitted_at=admitted_at, **times)
    book.audit("guard", state, f"outbox:{row.id}", reason)
    text = row.payload.get("text")
    if tried and row.action != "revision":
        book.add(
            "parts",
            outbox_id=row.id,
            body=text and json.dumps({"text": text, "spans": []}, ensure_ascii=False),
            state={"delivered": "sent", "uncertain": "sending"}.get(state, "pending"),
            tries=1,
            external_id=f"out{row.id}" if text and state == "delivered" else None,
        )
    if tried and text and state != "failed" and not row.payload.get("recorded"):
        values = {"outbox_id": row.id, "outside": row.payload.get("outside", False)}
        index(
            book, book.add("messages", at=book.now, role="sent", text=text, in_chat=True, **values)
        )
    return row


def hold(book: Book, row: Record, why: str, until: object) -> None:
    book.change(row, state="held", reason=why, due_at=until, changed_at=book.now)
    book.audit("guard", "held", f"outbox:{row.id}", why)


def send(book: Book, key: str, kind: str, payload: dict, *sources: str, **more: object) -> Record:
    return settle(book, queue(book, key, kind, payload, *sources, **more))


def revise(book: Book, row: Record, status: str) -> None:
    count = row.payload.get("revisions", 0) + 1
    kept = {name: value for name, value in row.payload.items() if name != "buttons"}
    book.change(row, payload=kept | {"status": status, "revisions": count}, changed_at=book.now)
    send(book, f"revision:{row.id}:{count}", "write", {"message_id": row.id}, action="revision")


def buttons(subject: str, **labels: str) -> list[dict[str, str]]:
    return [{"label": label, "data": f"{subject}:{choice}"} for choice, label in labels.items()]


def start_job(book: Book, key: str, name: str, **arguments: object) -> Record:
    values = {"arguments": arguments, "state": "running", "attempt": 1, "created_at": book.now}
    return book.add("jobs", key=key, name=name, **values)


def end_job(book: Book, job: Record, reason: str | None = None) -> None:
    book.change(job, state="done", ended_at=book.now)
    book.audit("clock", "job_done", f"job:{job.id}", reason)


def hand_over(book: Book, runs: list[Record], text: str, source: str, author: str) -> Record:
    values = {"agent": runs[0].agent, "author": author, "text": text, "used": []}
    line = book.add("journal", at=book.now, kind="handover", progress="done", **values)
    book.derive(f"journal:{line.id}", source)
    for run in runs:
        book.change(run, handover_id=line.id)
    return line


def keep(book: Book, text: str, source: str, topic: str | None = None, **more: object) -> Record:
    values = {"kind": "fact", "lifetime": "strategic", "trust": "owner", "writer": "ivy"} | more
    values |= dict.fromkeys(("created_at", "confirmed_at", "changed_at"), book.now)
    gist = fingerprint(text)[:24]
    entry = book.add("memories", text=text, topic=topic, state="active", gist=gist, **values)
    ref = f"memory:{entry.id}"
    if topic:
        if older := book.by_topic.get(topic):
            move(book, older, "superseded", entry.writer, entry.id)
        book.by_topic[topic] = entry
    book.entries.append(entry)
    book.derive(ref, source)
    book.audit(entry.writer, "memory_kept", ref, entry.trust)
    indexed = {"text": text, "terms": _terms(Shelf.ENTRIES, text), "field": entry.field}
    book.add("passages", ref=ref, at=book.now, speaker="", outside=False, **indexed)
    return entry


def move(book: Book, entry: Record, state: str, actor: str, replaced_by: int | None = None) -> None:
    book.change(entry, state=state, replaced_by=replaced_by, changed_at=book.now)
    book.audit(actor, f"memory_{state}", f"memory:{entry.id}")


def rate(book: Book, subject: str, rater: str, *, good: bool) -> None:
    book.add("ratings", at=book.now, subject=subject, rater=rater, good=good)
    book.audit(rater, "rated", subject, "good" if good else "bad")


def supply(book: Book, run: Record) -> None:
    recent = book.entries[-300:]
    found = book.chance.sample(recent, min(2, len(recent)))
    for how, entries in (("standing", book.entries[:2]), ("primed", found)):
        for entry in entries:
            if entry.state == "active":
                book.add("supplies", run_id=run.id, ref=f"memory:{entry.id}", how=how)


def index(book: Book, message: Record) -> None:
    book.add(
        "passages",
        ref=f"message:{message.id}",
        at=message.at,
        speaker="owner" if message.role == "input" else "Ivy",
        outside=message.outside,
        stream="chat",
        position=book.last_id["passages"] + 1,
        text=message.text,
        terms=_terms(Shelf.MESSAGES, message.text),
    )


@cache
def _terms(shelf: Shelf, text: str) -> str:
    return " ".join(shelf.label(words.indexed(text)))
