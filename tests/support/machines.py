"""What the state machines run on: the real dispatcher, SQL and Redis, and a still clock.

Hypothesis takes its steps outside any event loop, so the guard runs only inside `Rig.settle`.
"""

import asyncio
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from pathlib import Path

from hypothesis import Phase
from hypothesis.stateful import run_state_machine_as_test
from redis.asyncio import Redis
from sqlalchemy import bindparam, select

from bot.agent.cards import board
from bot.agent.incoming import Incoming, Proof
from bot.pipeline import intake
from bot.startup import open_core
from bot.system.redis_server import private_redis, redis_url
from config import env_file, tables
from config.home import Home
from config.settings import Settings
from guard.dispatcher import Dispatcher
from guard.exits import Traits
from guard.gate import Gate
from guard.outcomes import Accepted, TryLater, Uncertain
from tests.support import economy
from tests.support.seeded import seeded
from tests.support.waiting import until

_DUE = select(tables.outbox.c.id).where(tables.outbox.c.due_at <= bindparam("now")).limit(1)


def explore(machine, *, examples, steps):
    """Shrinking would take minutes, so a failure prints its steps as they were taken."""
    options = seeded(examples, stateful_step_count=steps, phases=[Phase.generate])
    run_state_machine_as_test(machine, settings=options)


class StillClock:
    """Time passes only when told to, so a model can be exact at the edge of an hour."""

    tick = 0.001

    def __init__(self, start):
        self._now = datetime.fromisoformat(start).astimezone(UTC)
        self._waiting = set()

    def now(self):
        return self._now

    def advance(self, **duration):
        self._now += timedelta(**duration)

    def strike(self):
        for event in self._waiting:
            event.set()

    async def next_tick(self, or_sooner):
        self._waiting.add(or_sooner)
        try:
            await or_sooner.wait()
        finally:
            self._waiting.remove(or_sooner)


def new_core(folder, start, **values):
    home = Home(Path(tempfile.mkdtemp(dir=folder)))
    home.prepare()
    env_file.update(home, {f"IVY_{name.upper()}": value for name, value in values.items()})
    economy.skip_migrations(home)
    return open_core(home, StillClock(start))


class Mishap(Enum):
    """What befalls the next call to an exit."""

    ANSWER_LOST = auto()
    KILLED_BEFORE_ARRIVAL = auto()
    KILLED_AFTER_ARRIVAL = auto()


class Exit:
    """The far side of the guard, as a channel or a writer. It keeps what was tried and arrived."""

    name, traits, ready = "web", Traits(reaches_phone=False), True

    def __init__(self):
        self.tried, self.arrived = [], []
        self.down = self.hanging = False
        self.mishap = None

    def split(self, message):
        return [message.text]

    async def edit(self, external_id, part):
        return Accepted()

    async def send(self, what):
        self.tried.append(what)
        if self.down:
            return TryLater("outage")
        mishap, self.mishap = self.mishap, None
        if mishap is not Mishap.KILLED_BEFORE_ARRIVAL:
            self.arrived.append(what)
        if mishap is Mishap.ANSWER_LOST:
            return Uncertain("dropped")
        if mishap:
            self.hanging = True
            await asyncio.Event().wait()
        return Accepted(str(len(self.arrived)))

    perform = send


@contextmanager
def redis_in_a_loop(home):
    """One Redis for all examples: each database has a prefix of its own there."""
    with asyncio.Runner() as runner:
        server = runner.get_loop().create_task(runner.run(private_redis(home)).keep_running())
        url = redis_url(home, Settings.of({}))
        runner.run(until(Path(url.removeprefix("unix://")).exists))
        client = Redis.from_url(url)
        try:
            yield runner, client
        finally:
            runner.run(client.aclose())
            server.cancel()
            runner.run(asyncio.wait([server]))


class Rig:
    def __init__(self, core, runner, redis):
        self.core, self.clock = core, core.clock
        self.channel, self.smtp = Exit(), Exit()
        self._runner, self._redis = runner, redis
        self._inputs = 0
        self._not_the_guards = asyncio.all_tasks(runner.get_loop())
        self._start()

    def hear(self, kind, text, sender=Proof.WEB_TOKEN, channel="web"):
        self._inputs += 1
        intake.receive(self.core, Incoming(channel, str(self._inputs), sender, kind, text))

    def wipe_redis(self):
        self._runner.run(self._redis.flushall())

    def kill(self):
        """Like `kill -9`, this gives no call under way the time to finish."""
        if tasks := asyncio.all_tasks(self._runner.get_loop()) - self._not_the_guards:
            for task in tasks:
                task.cancel()
            self._runner.run(asyncio.wait(tasks))
        self.channel.hanging = self.smtp.hanging = False
        self.core.close()

    def restart(self):
        self.kill()
        self._start()

    def settle(self):
        """Let the guard do all that is due. A call that hangs is where it gets killed."""
        while not self._runner.run(self._comes_to_rest()):
            self.restart()

    def _start(self):
        gate = Gate(self.core, self._redis)
        self._dispatcher = Dispatcher(
            self.core, gate, lambda: [self.channel], {"smtp": self.smtp}, board.note_outcome
        )
        self._runner.get_loop().create_task(self._dispatcher.run())

    async def _comes_to_rest(self):
        deadline = time.monotonic() + 60
        while not (self.channel.hanging or self.smtp.hanging):
            with self.core.read() as tx:
                if not tx.rows(_DUE, now=tx.now):
                    return True
            assert time.monotonic() < deadline, "The outbox does not come to rest."
            self.clock.strike()
            await asyncio.sleep(0.002)
        return False
