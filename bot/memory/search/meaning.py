"""Vectors for passages and questions, and doing without them while the model fails."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from weakref import WeakSet

from sqlalchemy import bindparam, exists, func, select

from bot.agent import runs
from bot.agent.runs import Run
from bot.memory.search import embedding
from bot.system import lazy
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.providers import Endpoint
from config.tables.search import PassageRow, passages, vectors
from guard import pause
from guard.payloads import fingerprint

if TYPE_CHECKING:
    from bot.memory.search.nearest import Meaning

_NEAREST = "bot.memory.search.nearest"
_TROUBLE = "embedding_trouble"
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(minutes=1), timedelta(hours=1)
_AT_ONCE = 64
_LAST = select(func.max(passages.c.id))
_HAS_VECTOR = exists().where(
    vectors.c.passage_id == passages.c.id, vectors.c.model == bindparam("model")
)
_MISSING = select(passages).where(passages.c.id > bindparam("after"), ~_HAS_VECTOR)
_NEXT = _MISSING.order_by(passages.c.id).limit(_AT_ONCE)
_COUNT = select(func.count()).select_from(_MISSING.subquery())

_serving: WeakSet[Core] = WeakSet()  # Where `keep_up` does the loading, and no search waits for it.
_warm: WeakSet[Core] = WeakSet()


async def of_question(core: Core, text: str, run: Run | None) -> "Meaning | None":
    if not (endpoint := core.settings.embedder()):
        return None
    if core in _serving and not (core in _warm and embedding.is_ready(endpoint)):
        return None
    with core.read() as tx:
        if _is_paused(tx, endpoint) or not tx.value(_LAST):
            return None
    try:
        [vector] = await embedding.embed(core, endpoint, [text], is_query=True, run=run)
    except UserError as problem:
        _note(core, endpoint, problem)
        return None
    _note(core, endpoint, None)
    await lazy.load(_NEAREST)
    from bot.memory.search.nearest import Meaning

    return await asyncio.to_thread(Meaning, core, endpoint.model, vector)


async def embed_missing(core: Core, progress: Callable[[int, int], None]) -> None:
    """Give every passage a vector, telling `progress` how many of how many. Raises UserError."""
    if not (endpoint := core.settings.embedder()):
        return
    with core.read() as tx:
        [(total,)] = tx.rows(_COUNT, after=0, model=endpoint.model)
    done = after = 0
    try:
        while rows := _missing(core, endpoint, after):
            await _embed(core, endpoint, rows)
            done, after = done + len(rows), rows[-1].id
            progress(min(done, total), total)
    except UserError as problem:
        _note(core, endpoint, problem)
        raise


async def keep_up(core: Core) -> None:
    _serving.add(core)
    present, after = None, 0
    try:
        async for alarm in core.watch():
            if (endpoint := core.settings.embedder()) != present:
                present, after = endpoint, 0
                _warm.discard(core)
            with core.read() as tx:
                if not endpoint or pause.since(tx):
                    continue
                if _is_paused(tx, endpoint):
                    alarm.set_next_minute()
                    continue
            try:
                after = await _catch_up(core, endpoint, after)
            except UserError as problem:
                _note(core, endpoint, problem)
    finally:
        _serving.discard(core)
        _warm.discard(core)


def shortfall(tx: Tx) -> str:
    if not (endpoint := tx.settings.embedder()):
        return _("Search runs on keywords alone. To search by meaning too, run `ivy setup memory`.")
    if trouble := _trouble(tx, endpoint):
        return f"{_('Search runs on keywords alone for now.')} {trouble[2]}"
    newest = tx.value(select(vectors.c.model).order_by(vectors.c.id.desc()).limit(1))
    if newest != endpoint.model and tx.value(_LAST):
        text = _("Search runs on keywords alone until the running Ivy has indexed with `{model}`.")
        return text.format(model=endpoint.model)
    return ""


async def _catch_up(core: Core, endpoint: Endpoint, after: int) -> int:
    """Returns the passage up to which all have a vector, so that an idle look costs nothing."""
    if core not in _warm or not embedding.is_ready(endpoint):
        await embedding.prepare(endpoint)
        await _sketch(core, endpoint)
        _warm.add(core)
    while core.settings.embedder() == endpoint:
        with core.read() as tx:
            last = tx.value(_LAST) or 0
            if last <= after or runs.open_turn(tx):
                break
        if not (rows := await asyncio.to_thread(_missing, core, endpoint, after)):
            return last
        await _embed(core, endpoint, rows)
        await _sketch(core, endpoint)
        after = rows[-1].id
    return after


async def _sketch(core: Core, endpoint: Endpoint) -> None:
    await asyncio.to_thread((await lazy.load(_NEAREST)).warm_up, core, endpoint.model)


def _missing(core: Core, endpoint: Endpoint, after: int) -> Sequence[PassageRow]:
    with core.read() as tx:
        return tx.rows(_NEXT, after=after, model=endpoint.model)


async def _embed(core: Core, endpoint: Endpoint, rows: Sequence[PassageRow]) -> None:
    texts = [row.text if row.imported_id is None else f"{row.speaker}: {row.text}" for row in rows]
    found = await embedding.embed(core, endpoint, texts, is_query=False)
    nearest = await lazy.load(_NEAREST)
    with core.write() as tx:
        ids = [row.id for row in rows]
        left = {row.id for row in tx.rows(select(passages.c.id).where(passages.c.id.in_(ids)))}
        tx.change(vectors.delete().where(vectors.c.passage_id.in_(ids)))
        for row, vector in zip(rows, found, strict=True):
            if row.id in left:  # Not forgotten while the model was at work.
                tx.insert(
                    vectors,
                    passage_id=row.id,
                    model=endpoint.model,
                    of_entry=row.stream is None,
                    vector=nearest.packed(vector),
                )
    _note(core, endpoint, None)


def _note(core: Core, endpoint: Endpoint, problem: UserError | None) -> None:
    """Record how the last call went. The longer a model has failed, the longer it is left alone."""
    with core.read() as tx:
        if not problem and not tx.mark(_TROUBLE):
            return
    with core.write() as tx:
        earlier = _trouble(tx, endpoint)
        since = earlier[0] if earlier else tx.now
        until = tx.now + min(max(tx.now - since, _FIRST_PAUSE), _LONGEST_PAUSE)
        mark = f"{_identity(endpoint)} {since.isoformat()} {until.isoformat()} {problem}"
        tx.set_mark(_TROUBLE, mark if problem else None)


def _trouble(tx: Tx, endpoint: Endpoint) -> tuple[datetime, datetime, str] | None:
    """Since when it fails, when to try again, and why."""
    if mark := tx.mark(_TROUBLE):
        identity, since, until, cause = mark.split(" ", 3)
        if identity == _identity(endpoint):
            return datetime.fromisoformat(since), datetime.fromisoformat(until), cause
    return None


def _is_paused(tx: Tx, endpoint: Endpoint) -> bool:
    trouble = _trouble(tx, endpoint)
    return trouble is not None and tx.now < trouble[1]


def _identity(endpoint: Endpoint) -> str:
    """A new key or address deserves a try at once."""
    return fingerprint([endpoint.model, endpoint.api_base, endpoint.api_key])[:8]
