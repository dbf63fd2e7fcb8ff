"""Search and turns at 100,000 entries: `.venv/bin/python -m benchmarks.memory FOLDER`.

The folder is that of `benchmarks.recall`. Its conversations are imported and embedded for real, and
its questions are asked. Each entry joins two of their sentences, so words are as frequent as in
speech. Embedding that many takes too long: an entry's vector is the sum of those of the two
messages that it comes from, with noise. Every question is embedded for real, inside the time.
"""

import asyncio
import random
import re
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from sqlalchemy import func, select

from benchmarks import spine
from benchmarks.recall import MODEL, records
from bot.memory.search import finding, index, nearest
from bot.memory.search.full_text import Shelf
from bot.readers import words
from bot.scheduler import jobs
from bot.startup import open_core
from config import env_file
from config.clock import SystemClock
from config.home import Home
from config.tables.memory import memories
from config.tables.search import passages, vectors
from tests.support.model import Model
from tests.support.process import IvyProcess
from tests.support.telegram import Telegram
from tests.support.waiting import until

ENTRIES = 100_000
A_YEAR = AT_ONCE = 5000
SPAN = timedelta(days=5 * 365)
ENTRY = {
    "kind": "fact",
    "lifetime": "strategic",
    "trust": "inferred",
    "writer": "benchmark",
    "state": "active",
}


async def import_conversations(core, folder):
    for path in sorted(folder.glob("*.messages.jsonl")):
        messages = [
            index.Imported(**{**row, "at": datetime.fromisoformat(row["at"]).replace(tzinfo=UTC)})
            for row in records(path)
        ]
        with core.write() as tx:
            index.add_imported(tx, path.name, messages)
    await index.embed_missing(core, lambda done, total: None)


def add_entries(tx, count):
    embedded = select(passages.c.text, vectors.c.vector).join_from(passages, vectors)
    real = tx.rows(embedded.where(passages.c.imported_id.is_not(None)))
    sentences = [
        (sentence, np.frombuffer(row.vector, "<f2").astype(np.float32))
        for row in real
        for sentence in re.split(r"(?<=[.!?]) ", row.text)
    ]
    chance, noise = random.Random(count), np.random.default_rng(count)
    first = tx.value(select(func.max(passages.c.id))) + 1
    for start in range(first, first + count, AT_ONCE):
        rows = []
        for number in range(start, start + AT_ONCE):
            (one, a), (other, b) = chance.sample(sentences, 2)
            text, at = f"{one} {other}", tx.now - SPAN * (1 - (number - first) / count)
            rows.append(
                {
                    **ENTRY,
                    **dict.fromkeys(("at", "created_at", "confirmed_at", "changed_at"), at),
                    **dict.fromkeys(("id", "passage_id"), number),
                    **dict.fromkeys(("ref", "gist"), f"memory:{number}"),
                    "text": text,
                    "terms": " ".join(Shelf.ENTRIES.label(words.indexed(text))),
                    "speaker": "",
                    "outside": False,
                    "model": MODEL,
                    "of_entry": True,
                    "vector": nearest.packed(a + b + noise.normal(0, 0.02, len(a))),
                }
            )
        for table in (memories, passages, vectors):
            own = [{name: row[name] for name in row if name in table.c} for row in rows]
            tx.connection.execute(table.insert(), own)


async def search_time(core, question):
    started = time.perf_counter()
    await finding.find(core, finding.Query(question))
    return time.perf_counter() - started


def report(name, seconds):
    milliseconds = statistics.quantiles([each * 1000 for each in seconds], n=20)
    print(f"{name:18} p50 {milliseconds[9]:.0f} ms, p95 {milliseconds[18]:.0f} ms", flush=True)


async def turns(name, core, ivy, telegram, questions):
    await ivy.start()
    await spine.reply_time(telegram, "hi")
    await asyncio.sleep(10)  # The model and the vectors load behind the first turns.
    await until(lambda: not has_jobs(core), timeout=600)  # So many new entries call for upkeep.
    times = []
    for question in questions[: spine.TURNS]:
        await asyncio.sleep(0.1)
        times.append(await spine.reply_time(telegram, question))
    report(name, times)
    await spine.at_rest(ivy)
    print(f"  memory           {spine.megabytes(ivy):.0f} MB PSS, all processes")
    await spine.reply_time(telegram, "/new")
    await ivy.interrupt()


def has_jobs(core):
    with core.read() as tx:
        return jobs.unfinished(tx)


async def measure(home, folder):
    paths = sorted(folder.glob("*.questions.jsonl"))
    questions = [row["question"] for path in paths for row in records(path)]
    async with Telegram() as telegram, Model() as model, IvyProcess(home.path) as ivy:
        spine.prepare(home, telegram, model)
        env_file.update(home, {"IVY_EMBEDDING_MODEL": MODEL})
        core = open_core(home, SystemClock())
        await import_conversations(core, folder)
        with core.write() as tx:
            add_entries(tx, A_YEAR)
        await turns(f"turn at {A_YEAR}", core, ivy, telegram, questions)
        with core.write() as tx:
            add_entries(tx, ENTRIES - A_YEAR)
        print(f"first search       {await search_time(core, questions[0]):.1f} s")
        report("search", [await search_time(core, question) for question in questions])
        await turns(f"turn at {ENTRIES}", core, ivy, telegram, questions[::-1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(measure(Home(Path(temporary, "home")), Path(sys.argv[1])))
