"""The control room's pages with a year of use: `.venv/bin/python -m benchmarks.pages`."""

import asyncio
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import aiohttp
from sqlalchemy import func, select
from yarl import URL

from benchmarks import history, spine
from bot.startup import open_core
from config import tables
from config.clock import SystemClock
from config.home import Home
from tests.support.model import Model
from tests.support.process import IvyProcess
from tests.support.telegram import Telegram

DAYS = 365
REQUESTS = 10
BUDGET_MILLISECONDS = 200


def addresses(tx):
    """Every page, with its dearest searches and filters: common words, and what is not there."""

    def middle(name, **equal):
        row_id = tables.metadata.tables[name].c.id
        half = tx.value(select(func.max(row_id))) // 2
        return tx.value(select(row_id).filter_by(**equal).where(row_id >= half).order_by(row_id))

    long_ago = (tx.now - timedelta(days=DAYS - 30)).date()
    return [
        *("", "today", "approvals", "identity", "setup"),
        *("tasks", f"task?id={middle('tasks')}"),
        *("runs", f"runs?before={middle('runs')}", f"run?id={middle('runs', agent='ivy')}"),
        *("outbox", f"outbox?before={middle('outbox')}", "outbox?outcome=failed"),
        *("memory", "memory?q=proofs+for+Ines", "memory?kind=rule&all=1"),
        *("entry?id=1", f"entry?id={middle('memories', state='superseded')}"),
        *("costs", "costs?days=90", f"costs?until={long_ago}"),
        *("audit", "audit?q=dentist", "audit?q=the", "audit?q=Zürich+zebra"),
        *(f"audit?until={long_ago}", "audit?event=paired", "audit?actor=others"),
        f"why?ref=outbox:{middle('outbox', action='send_mail')}",
        f"why?ref=task:{middle('tasks')}",
    ]


async def milliseconds(session, url):
    started = time.perf_counter()
    async with session.get(url) as response:
        await response.read()
        assert response.status == 200, (url, response.status)
    return (time.perf_counter() - started) * 1000


async def measure(home):
    async with Telegram() as telegram, Model() as model, IvyProcess(home.path) as ivy:
        spine.prepare(home, telegram, model)
        core = open_core(home, SystemClock())
        history.fill(core, DAYS)
        with core.read() as tx:
            pages = addresses(tx)
        link = URL(await ivy.start())
        await spine.reply_time(telegram, "hi")  # The heavy imports are over.
        async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
            await milliseconds(session, link)
            for page in pages:
                url = link.join(URL(f"/{page}"))
                times = [await milliseconds(session, url) for _request in range(REQUESTS)]
                verdict = "  over budget" if max(times) > BUDGET_MILLISECONDS else ""
                median = statistics.median(times)
                print(f"/{page:30} p50 {median:4.0f} ms, max {max(times):4.0f} ms{verdict}")
        await ivy.interrupt()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Home(Path(folder, "home"))))
