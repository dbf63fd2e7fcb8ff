"""Texts into vectors, by a local model or through the gateway."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING

from bot.agent import loop, runs
from bot.agent.models import gateway
from bot.agent.models.prompt import FailureCause, ModelFailure, Vectors
from bot.agent.runs import Run
from bot.system import lazy
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.providers import Endpoint
from config.settings import LOCAL
from config.tables import runs as runs_table
from guard import budget, secrets
from guard.budget import CapReached

if TYPE_CHECKING:
    from bot.memory.search.local_model import LocalModel

log = logging.getLogger(__name__)

AGENT = "embedding"

_QUERY_SECONDS = 2
_LONGEST = 2000  # Characters. Small models read no further.
_models: dict[str, "Future[LocalModel]"] = {}


def is_ready(endpoint: Endpoint) -> bool:
    """True if it can be asked without waiting for anything to load."""
    if not endpoint.model.startswith(LOCAL):
        return gateway.is_warm()
    loading = _models.get(endpoint.model)
    return bool(loading and loading.done() and not loading.exception())


async def prepare(endpoint: Endpoint) -> None:
    await (_local(endpoint.model) if endpoint.model.startswith(LOCAL) else gateway.warm_up())


async def embed(
    core: Core,
    endpoint: Endpoint,
    texts: Sequence[str],
    *,
    is_query: bool,
    run: Run | None = None,
) -> Vectors:
    """Raises UserError. A hosted call is charged to `run`, or else to a run of its own."""
    # Redacted before the cut, which could leave half of a secret that is no longer recognised.
    texts = [secrets.redact(text, core.settings)[:_LONGEST] for text in texts]
    if endpoint.model.startswith(LOCAL):
        model = await _local(endpoint.model)
        try:
            return await asyncio.to_thread(model.embed, texts, is_query)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise _unusable(endpoint.model, error) from None
    seconds = _QUERY_SECONDS if is_query else core.settings.model_timeout
    if run:
        result = await gateway.embed(run, endpoint, texts, seconds)
    else:
        result = await _in_own_run(core, endpoint, texts, seconds, background=not is_query)
    if isinstance(result, CapReached):
        with core.read() as tx:
            raise UserError(budget.notice(tx, result))
    if isinstance(result, ModelFailure):
        raise UserError(_advice(result))
    return result


async def _in_own_run(
    core: Core, endpoint: Endpoint, texts: Sequence[str], seconds: float, *, background: bool
) -> Vectors | ModelFailure | CapReached:
    with core.write() as tx:
        run = Run(core, runs.start(tx, AGENT))
        tx.update(runs_table, run.id, background=background)
    outcome = "interrupted"
    try:
        result = await gateway.embed(run, endpoint, texts, seconds)
        outcome = "answered" if isinstance(result, list) else loop.outcome(result)
        return result
    finally:
        with core.write() as tx:
            runs.end(tx, run.id, outcome)


def _advice(failure: ModelFailure) -> str:
    of_the_account = (FailureCause.CREDIT, FailureCause.QUOTA, FailureCause.SPENDING_LIMIT)
    if failure.cause in (*of_the_account, FailureCause.BUSY, FailureCause.UNREACHABLE):
        return failure.advice()
    text = {
        FailureCause.KEY: _(
            "The provider of `{model}` does not accept my key. "
            "Run `ivy setup memory` to enter a new one."
        ),
        FailureCause.TIMEOUT: _(
            "`{model}` did not answer in time. `ivy setup memory` offers a local model instead."
        ),
    }.get(failure.cause) or _(
        "`{model}` gave me no embeddings. Run `ivy setup memory` to check its name and address."
    )
    return text.format(model=failure.model)


async def _local(name: str) -> "LocalModel":
    module = await lazy.load("bot.memory.search.local_model")
    if name not in _models:
        _models.clear()
        future: Future[LocalModel] = Future()
        _models[name] = future
        future.set_running_or_notify_cancel()  # So that one who stops waiting cannot cancel it.

        def load() -> None:
            try:
                future.set_result(module.LocalModel(name.removeprefix(LOCAL)))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=load, daemon=True).start()  # No exit waits for a download.
    try:
        return await asyncio.wrap_future(_models[name])
    except Exception as error:
        _models.pop(name, None)
        raise _unusable(name, error) from None


def _unusable(name: str, error: Exception) -> UserError:
    log.warning("%s: %s", name, type(error).__name__)
    text = _(
        "I could not load `{model}`. Check that this machine reaches huggingface.co and that the "
        "model is there in ONNX format, or choose another with `ivy setup memory`."
    )
    return UserError(text.format(model=name))
