"""Copies of fetched pages, which can be read without anybody seeing it.

They live in memory alone. Which ones are kept depends only on what was fetched, never on what
was read, so a later request tells nothing of that either.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

from yarl import URL

from bot.agent.runs import Run
from bot.features.web import fetch, pages
from bot.system import addresses, http
from bot.system.fresh_reads import latest_forgetting
from config.core import Core
from config.errors import UserError

SECONDS_FOR_RESULTS = 5.0
_KEPT_FOR = timedelta(days=1)
_MOST_BYTES = 40 * 10**6


@dataclass
class Copy:
    at: datetime
    run_id: int
    answer: http.Response | None
    """None if the request failed."""
    failure: str = ""
    is_search_result: bool = False
    _text: str | None = None

    async def text(self) -> str:
        """Parse the page when it is first read, since most search results never are."""
        if self.answer is None:
            raise UserError(self.failure)
        if self._text is None:
            self._text = await pages.text_of(self.answer)
        return self._text


_kept: WeakKeyDictionary[Core, tuple[int | None, dict[str, Copy]]] = WeakKeyDictionary()


def find(core: Core, address: URL) -> Copy | None:
    return _current(core).get(_key(address))


async def fetch_page(run: Run, address: URL, *, or_http: bool) -> Copy:
    """Request a page and keep the outcome. With `or_http`, a site without TLS will do."""
    core, allowed = run.core, run.core.settings.allowed_hosts
    copy = Copy(core.clock.now(), run.id, None, "The server did not answer in time.")
    try:
        try:
            copy.answer = await fetch.get(address, allowed)
        except (http.NoConnection, http.NoTls):
            if not or_http:
                raise
            copy.answer = await fetch.get(address.with_scheme("http"), allowed)
    except UserError as problem:
        copy.failure = str(problem)
    finally:
        _keep(core, address, copy)
    return copy


async def fetch_results(run: Run, urls: Sequence[str]) -> set[str]:
    """Request all of a search's results at once, and return those that came in time."""
    wanted = {}
    for url in urls:
        with suppress(UserError):
            wanted[url] = addresses.parse(url)

    async def one(address: URL) -> None:
        if (copy := find(run.core, address)) and copy.run_id == run.id:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(SECONDS_FOR_RESULTS):
                (await fetch_page(run, address, or_http=False)).is_search_result = True

    await asyncio.gather(*map(one, dict.fromkeys(wanted.values())))
    return {url for url, it in wanted.items() if (copy := find(run.core, it)) and copy.answer}


def _keep(core: Core, address: URL, copy: Copy) -> None:
    copies = _current(core)
    copies.pop(_key(address), None)
    copies[_key(address)] = copy
    while sum(len(each.answer.content) for each in copies.values() if each.answer) > _MOST_BYTES:
        del copies[next(iter(copies))]


def _current(core: Core) -> dict[str, Copy]:
    """Return the copies, oldest first. Any forgetting drops them all, as any may tell of it."""
    with core.read() as tx:
        forgetting = latest_forgetting(tx)
    known, copies = _kept.get(core, (forgetting, {}))
    fresh = {key: copy for key, copy in copies.items() if tx.now - copy.at < _KEPT_FOR}
    _kept[core] = forgetting, (fresh if known == forgetting else {})
    return _kept[core][1]


def _key(address: URL) -> str:
    return f"{address.origin()}{address.raw_path_qs}"
