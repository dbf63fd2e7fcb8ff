"""What happens by the clock: briefings, looks at the inbox, and upkeep."""

from collections.abc import Iterator
from datetime import timedelta

from benchmarks.history import rows, texts
from benchmarks.history.book import Book, Record, Scene
from config.i18n import day
from guard.payloads import fingerprint

_LOOKS_AN_HOUR = 12
_BRIEFINGS = {"morning": (7.5, "☀️"), "evening": (19, "🌙")}


def of_a_day(book: Book) -> Iterator[tuple[float, Scene]]:
    """Each scene with its hour."""
    yield 3, _upkeep(book)
    for slot, (hour, sign) in _BRIEFINGS.items():
        yield hour, _briefing(book, slot, sign)
    yield 0, _looks(book)


def _upkeep(book: Book) -> Scene:
    job = rows.start_job(book, f"upkeep:{book.tx.local(book.now).date()}", "upkeep")
    yield timedelta(seconds=2)
    _ask(book, job, "Do any of these entries contradict each other?", "[]")
    rows.end_job(book, job)


def _briefing(book: Book, slot: str, sign: str) -> Scene:
    today, due_at = book.tx.local(book.now).date(), book.now.isoformat()
    key = f"briefing:{slot}:{today}"
    job = rows.start_job(book, key, "briefing", slot=slot, due_at=due_at, stale_at=due_at)
    yield timedelta(seconds=2)
    text, _person = texts.pick(book.chance, (texts.BRIEFINGS[slot],))
    answer = _ask(book, job, f"It is {today:%A %F}.\n\n{text}", text)
    rows.end_job(book, job, "worded")
    heading = f"{sign} **{slot.title()} briefing – {day(today)}**"
    payload = {"text": f"{heading}\n\n{text}", "due_at": due_at, "alone": True, "outside": True}
    briefing = rows.send(book, key, "timed", payload, f"message:{answer.id}")
    book.store()  # A row has to be there before earlier ones can point to it.
    while book.held:
        book.change(carried := book.held.pop(0), carrier_id=briefing.id)
        rows.settle(book, carried, "delivered", "carried")


def _looks(book: Book) -> Scene:
    end = min(book.now + timedelta(hours=22.9), book.tx.now - timedelta(minutes=1))
    while book.now < end:
        job = rows.start_job(book, f"inbox:{book.now:%FT%T.%f}", "inbox")
        if 7 <= book.tx.local(book.now).hour < 22 and book.chance.random() < 0.22:
            _judge_mail(book, job)
        rows.end_job(book, job)
        yield timedelta(hours=1) / _LOOKS_AN_HOUR


def _judge_mail(book: Book, job: Record) -> None:
    mail, _person = texts.pick(book.chance, texts.MAILS)
    _ask(book, job, f"1. {mail}", "{}")
    if (luck := book.chance.random()) > 0.12:
        return
    book.audit("heartbeat", "mail_raised", f"mail:{fingerprint(job.key)[:16]}")
    text = f"**Worth knowing**\n- ✉️ {book.tx.local(book.now):%H:%M} {mail}"
    payload, digest = {"text": text, "outside": True}, fingerprint(text)
    news = rows.queue(book, f"{job.key}:none", "unprompted", payload, content_hash=digest)
    if luck < 0.01:
        rows.settle(book, news, "skipped", "duplicate_content")
    else:
        local = book.tx.local(book.now)
        evening = local.replace(hour=19, minute=0, second=0, microsecond=0)
        until = evening if local < evening else evening + timedelta(hours=12.5)
        rows.hold(book, news, "briefing", max(until, book.tx.now + timedelta(hours=1)))
        book.held.append(news)


def _ask(book: Book, job: Record, material: str, text: str) -> Record:
    run = rows.start_run(book, job.name, job)
    rows.say(book, run, "input", material, outside=True)
    answer = rows.complete(book, run, text, outside=True)
    rows.end_run(book, run)
    rows.hand_over(book, [run], f"{job.name}: answered.", f"run:{run.id}", "engine")
    return answer
