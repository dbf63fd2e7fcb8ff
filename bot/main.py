"""The composition root: the only module that knows the channels and the outside writers.

Their sending side goes to the dispatcher and to nobody else.
"""

import asyncio
import logging
import secrets
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import redis
import redis.asyncio
from aiohttp import web
from yarl import URL

from bot.admin.console import room
from bot.admin.console.pages import setup
from bot.admin.monitoring import endpoints, full_disk, sentry
from bot.admin.monitoring.health import Health, Part, answers
from bot.agent.cards import board
from bot.agent.feature import channel_spec, features
from bot.agent.models import gateway
from bot.backup import cleaning, nightly
from bot.channels import registry as channels
from bot.features import registry
from bot.memory import journal
from bot.pipeline import attachments, slow_commands, turns
from bot.scheduler import jobs, worker_pool
from bot.scheduler.job_type import Lane
from bot.scheduler.scheduler import Scheduler
from bot.system import instance
from bot.system.checks import SetupCalls
from bot.system.children import Child, SharedChild, end_leftovers
from bot.system.instance import Address, AlreadyRunning
from bot.system.redis_server import private_redis, redis_url
from config import env_file
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.settings import secret
from guard import outbox
from guard.dispatcher import Dispatcher
from guard.exits import Channel, Writer
from guard.gate import Gate
from guard.outcomes import Hold
from guard.payloads import fingerprint
from guard.pulse import Pulse
from guard.text import verbatim

log = logging.getLogger(__name__)

Service = Callable[[], Awaitable[None]]


@asynccontextmanager
async def running(core: Core, worker: worker_pool.Worker | None = None) -> AsyncIterator[Address]:
    """All of Ivy. Parts stop in the reverse of the order in which they start here."""
    async with AsyncExitStack() as stack:
        stack.enter_context(instance.exclusive(core.home))
        stack.callback(sentry.flush)
        start = stack.enter_async_context
        _ensure_web_token(core)
        await asyncio.to_thread(end_leftovers, core.home, "worker-*")
        if not core.settings.redis_url:
            await start(_service(core, (await private_redis(core.home)).keep_running))
        url = redis_url(core.home, core.settings)
        coordination = await start(redis.asyncio.Redis.from_url(url))
        duties = [duty for feature in features(core) for duty in feature.duties]
        scheduler = Scheduler(core, [*duties, nightly.DUTY])
        stack.push_async_callback(scheduler.stop)
        with core.write() as tx:
            jobs.give_back_all(tx)
        queues = stack.enter_context(redis.Redis.from_url(url))
        await _wait_for(coordination)
        adapters = [
            _adapter(name).connect(core, partial(print, flush=True)) for name in channels.NAMES
        ]
        health = Health(
            core, coordination, is_polling=lambda: all(each.is_polling() for each in adapters)
        )
        routes = [route for each in adapters for route in each.routes]
        routes += [*setup.actions(setup_calls()), *endpoints.routes(core, health)]
        app = room.application(core, routes)
        address = await start(_serving(core, app))
        instance.publish(core.home, address)
        every = [sender for each in adapters for sender in each.senders]
        fetchers = {it.name: each.fetch for each in adapters if each.fetch for it in each.senders}
        gate = Gate(core, coordination)
        dispatcher = Dispatcher(
            core, gate, lambda: _paired(core, every), _writers(core), board.note_outcome
        )
        workers = worker or _local_workers(core)
        services: list[tuple[Part, Service]] = [
            *((Part.POLLING, each.poll) for each in adapters if each.poll),
            *((Part.DISPATCHER, each.keep_connected) for each in adapters if each.keep_connected),
            (Part.DISPATCHER, dispatcher.run),
            (Part.CLOCK, scheduler.run),
            (Part.TURNS, lambda: attachments.read_them(core, fetchers)),
            (Part.TURNS, lambda: slow_commands.answer_them(core)),
            (Part.TURNS, lambda: turns.take_turns(core)),
            (Part.BACKGROUND, lambda: _follow_settings(core, address.url)),
            (Part.BACKGROUND, lambda: full_disk.watch(core, coordination)),
            (Part.BACKGROUND, lambda: cleaning.keep_cleaning(core)),
            *(
                (Part.BACKGROUND, partial(run, core))
                for each in features(core)
                for run in each.services
            ),
            (Part.BACKGROUND, lambda: _warm_up(core)),
            (Part.WORKERS, lambda: worker_pool.keep_workers(core, workers, Lane.CHORES)),
            (Part.WORKERS, lambda: worker_pool.keep_workers(core, workers, Lane.TASKS)),
            # These stop before the workers, or they would take a clean stop for a crash.
            (Part.WORKERS, lambda: worker_pool.keep_queued(core, queues)),
            (Part.WORKERS, health.watch_workers),
        ]
        health.follow(Part.DISPATCHER, dispatcher.pulse)
        health.follow(Part.CLOCK, scheduler.pulse)
        for part, service in services:
            await start(_service(core, service, health.follow(part)))
        yield address


@asynccontextmanager
async def listening_for_pairing(core: Core, channel: str) -> AsyncIterator[None]:
    """Receive the channel's messages in this process, unless a running Ivy does."""
    async with AsyncExitStack() as stack:
        with suppress(AlreadyRunning):
            stack.enter_context(instance.exclusive(core.home))
            adapter = _adapter(channel).connect(core, lambda text: None)
            if adapter.poll:
                await stack.enter_async_context(_service(core, adapter.poll))
            if adapter.routes:
                app = web.Application()
                app.add_routes(adapter.routes)
                await stack.enter_async_context(_serving(core, app))
        yield


def setup_calls() -> SetupCalls:
    """Return what the sending sides offer to set-up and the doctor."""
    sides = [*map(_adapter, channels.NAMES), *_writing_sides()]
    offered = (getattr(side, "SETUP_CALLS", {}) for side in sides)
    return {name: call for calls in offered for name, call in calls.items()}


def _adapter(channel: str) -> ModuleType:
    return import_module(f"bot.channels.{channel}.adapter")


def _writing_sides() -> list[ModuleType]:
    """Return the module `writer` of each package that has one. Nothing else imports these."""
    packages = ["memory.forgetting"]
    packages += [f"features.{name}" for name in registry.NAMES]
    names = (f"bot.{package}.writer" for package in packages)
    return [import_module(name) for name in names if find_spec(name)]


def _writers(core: Core) -> dict[str, Writer]:
    """Return the writer of each target, as each `WRITERS` maps a target to its class."""
    return {
        target: make(core) for side in _writing_sides() for target, make in side.WRITERS.items()
    }


def _paired(core: Core, senders: list[Channel]) -> list[Channel]:
    """Return the channels that can reach the owner, the preferred one first."""
    paired = (each for each in senders if channel_spec(core, each.name).is_paired(core.settings))
    return sorted(paired, key=lambda each: each.name != core.settings.preferred_channel)


@asynccontextmanager
async def _service(core: Core, run: Service, pulse: Pulse | None = None) -> AsyncIterator[None]:
    """Keep `run` going. All state is in SQL, so after a fault it simply starts again."""

    async def keep_going() -> None:
        while not stopping:  # A write that fails on the way out swallows the cancellation.
            try:
                await run()
            except Exception:
                log.exception("a loop broke off and starts again")
                if pulse:
                    pulse.fail()
            await asyncio.sleep(core.clock.tick)

    stopping = False
    task = asyncio.create_task(keep_going())
    try:
        yield
    finally:
        stopping = True
        task.cancel()
        await asyncio.wait([task])


def _local_workers(core: Core) -> worker_pool.Worker:
    """All are forks of one process, which runs while any of them is wanted."""
    command = [sys.executable, "-P", "-m", "workers", *Lane]
    pool = SharedChild(Child(core.home, "worker-pool", command, {"IVY_HOME": str(core.home.path)}))
    return lambda lane, number: pool.keep_running()


@asynccontextmanager
async def _serving(core: Core, app: web.Application) -> AsyncIterator[Address]:
    host, port = core.settings.web_host, core.settings.web_port
    app.middlewares.append(endpoints.refuse_what_cannot_be_stored)
    # No access log: the first request carries the token.
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            text = _("I cannot listen on {host}:{port} ({cause}). Set another IVY_WEB_PORT.")
            raise UserError(text.format(host=host, port=port, cause=error.strerror)) from error
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = URL.build(scheme="http", host=reachable, port=runner.addresses[0][1], path="/")
        yield Address(str(url), secret(core.settings.web_token))
    finally:
        await runner.cleanup()


async def _wait_for(server: redis.asyncio.Redis) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(10):
            while not await answers(server):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            return
    log.warning("Redis does not answer. Input is stored, but nothing is sent until it does.")


def _ensure_web_token(core: Core) -> None:
    if not core.settings.web_token:
        env_file.update(core.home, {"IVY_WEB_TOKEN": secrets.token_urlsafe(24)})
        core.reload_settings()


async def _follow_settings(core: Core, url: str) -> None:
    """Edits to `.env`, by hand or by `ivy setup`, take effect without a restart."""
    applied = None
    async for _tick in core.ticks():
        try:
            core.reload_settings()
            _ensure_web_token(core)
        except UserError as problem:
            text = _("⚠️ I keep my previous settings, because .env has a mistake:")
            with core.write() as tx:
                cause = f"settings:{fingerprint(str(problem))[:12]}"
                outbox.alert(tx, cause, f"{text}\n\n{verbatim(str(problem))}")
        if core.settings is not applied:
            applied = core.settings
            instance.publish(core.home, Address(url, secret(applied.web_token)))
            with core.write() as tx:
                outbox.reconsider(tx, Hold.QUIET, Hold.WINDOW, Hold.FEES)
                journal.note_settings(tx)


async def _warm_up(core: Core) -> None:
    """Spare the first message the seconds that litellm takes to load."""
    async for _tick in core.ticks():
        if core.settings.tiers():
            await gateway.warm_up()
