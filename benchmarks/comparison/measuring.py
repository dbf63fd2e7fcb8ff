"""The two take turns, so that a change in the machine's speed meets both alike."""

import asyncio
import statistics
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from benchmarks import spine
from benchmarks.comparison import nanobot
from benchmarks.comparison.standins import LenientTelegram, StreamingModel
from config.home import Home
from tests.support.process import IvyProcess
from tests.support.waiting import until

_IDLE_SECONDS = 5
_MEDIAN_TURN = "message to reply, p50 (ms)"


@dataclass
class Contestant:
    process: IvyProcess | nanobot.Nanobot
    telegram: LenientTelegram
    model: StreamingModel
    turns: list[float] = field(default_factory=list)
    until_polling: list[float] = field(default_factory=list)
    until_answer: list[float] = field(default_factory=list)
    megabytes: float = 0
    cpu_seconds: float = 0

    async def restart(self):
        """With a message waiting, as after a reboot."""
        if self.process.survivors():
            await until(lambda: not self.telegram.unconfirmed)
            await self.process.interrupt()
        polls, started = self.telegram.polls, time.perf_counter()
        async with asyncio.TaskGroup() as group:
            answer = group.create_task(spine.reply_time(self.telegram, "hi", patience=240))
            group.create_task(self.process.start())
            await until(lambda: self.telegram.polls > polls, timeout=240)
            self.until_polling.append(time.perf_counter() - started)
        self.until_answer.append(answer.result())

    async def turn(self, text):
        before = spine.cpu_seconds(self.process)
        self.turns.append(await spine.reply_time(self.telegram, text))
        assert self.telegram.texts[-1] == self.model.default, self.telegram.texts[-1]
        await asyncio.sleep(0.2)  # For what it does after replying.
        self.cpu_seconds += spine.cpu_seconds(self.process) - before

    def figures(self):
        median, slow = spine.p50_and_p95(self.turns)
        return {
            _MEDIAN_TURN: median,
            "message to reply, p95 (ms)": slow,
            "CPU per message (ms)": self.cpu_seconds / len(self.turns) * 1000,
            'prompt tokens for "hi"': spine.tokens(self.model.requests[0]),
            # The very first start makes the home folder, and the bytecode.
            "start until polling (ms)": statistics.median(self.until_polling[1:]) * 1000,
            "start until an answer (ms)": statistics.median(self.until_answer[1:]) * 1000,
            "idle memory (MB PSS)": self.megabytes,
        }


async def compare(environment, folder, turns, starts):
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        ours = await enter(LenientTelegram()), await enter(StreamingModel())
        theirs = await enter(LenientTelegram()), await enter(StreamingModel())
        rival = nanobot.Nanobot(environment, folder / "nanobot", *theirs)
        spine.prepare(home := Home(folder / "ivy"), *ours)
        both = (
            Contestant(await enter(IvyProcess(home.path, **spine.WITH_BYTECODE)), *ours),
            Contestant(await enter(rival), *theirs),
        )
        await _measure(both, turns, starts)
    ivy, other = (each.figures() for each in both)
    print(f"{'':28}{'Ivy':>8}{f'nanobot {rival.version}':>16}{'ratio':>8}")
    for name in ivy:
        print(f"{name:28}{ivy[name]:8.0f}{other[name]:16.0f}{ivy[name] / other[name]:8.2f}")
    working = other[_MEDIAN_TURN] - nanobot.HOLD_MILLISECONDS
    print(
        f"nanobot holds each message for {nanobot.HOLD_MILLISECONDS} ms to sort arrivals. Without "
        f"that its p50 is {working:.0f} ms, and the ratio {ivy[_MEDIAN_TURN] / working:.2f}."
    )


async def _measure(both, turns, starts):
    for _start in range(1 + starts):
        for each in both:
            await each.restart()
            await spine.at_rest(each.process)
    await asyncio.sleep(_IDLE_SECONDS)
    for each in both:
        each.megabytes = spine.megabytes(each.process)
    for number in range(turns):
        for each in both:
            await each.turn(f"hi {number}")
    for each in both:
        await each.process.interrupt()
