"""Whether Ivy slows or swells with use: `.venv/bin/python -m benchmarks.growth data|memory`."""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from benchmarks import spine
from benchmarks.history import kept, texts
from config import env_file
from config.home import Home
from tests.support.model import Model
from tests.support.process import FROM_CHECKOUT, IvyProcess
from tests.support.telegram import Telegram
from tests.support.waiting import until

KINDS = ("greeting", "question", "reminder")
_SAMPLES = 10
# The guard's 600 replies an hour would stretch 10,000 turns over most of a day.
_WITHOUT_HOURLY_LIMIT = (
    *(sys.executable, "-P", "-c"),
    "from guard import gate; gate.hourly_limit = lambda kind, settings: 10**6\n"
    "from bot.cli import main; main()",
)


@dataclass
class Chat:
    ivy: IvyProcess
    telegram: Telegram
    model: Model
    chance: random.Random = field(default_factory=lambda: random.Random(1))
    numbers: count = field(default_factory=count)

    async def turn(self, kind):
        """Seconds until the model's answer has arrived."""
        number = next(self.numbers)
        text, answer = f"hi {number}", "Hello!"
        if kind == "question":
            text, answer, _person = texts.pick(self.chance, texts.TALK)
        elif kind == "reminder":
            what, answer = f"Water plant {number}", "Anything else?"
            text = f"Remind me next week: {what}"
            self.model.will_call("set_reminder", text=what, in_minutes=10_000 + number)
        self.model.default = answer
        self.model.requests.clear()
        seen, started = len(self.telegram.sent), time.perf_counter()
        self.telegram.write(text)
        answers = await until(lambda: [m for m in self.telegram.sent[seen:] if answer in m.text])
        return answers[0].at - started


@asynccontextmanager
async def chatting(home, command=FROM_CHECKOUT):
    ivy = IvyProcess(home.path, command, **spine.WITH_BYTECODE)
    async with Telegram() as telegram, Model() as model, ivy:
        spine.prepare(home, telegram, model)
        env_file.update(home, {"IVY_BUDGET_DAILY": "1000", "IVY_BUDGET_MONTHLY": "1000"})
        await ivy.start()
        await spine.reply_time(telegram, "hi", patience=240)
        await spine.at_rest(ivy)
        yield Chat(ivy, telegram, model)
        await ivy.interrupt()


async def with_more_data(folder, options):
    """The two take turns, so that a change in the machine's speed meets both alike."""
    sizes, times, chats = (options.days, 10 * options.days), defaultdict(list), {}
    async with AsyncExitStack() as stack:
        for days in sizes:
            (folder / str(days)).mkdir()
            kept.install(home := Home(folder / str(days) / "home"), days, options.keep or folder)
            print(f"{days} days: {(home.data / 'ivy.db').stat().st_size / 1e6:.0f} MB")
            chats[days] = await stack.enter_async_context(chatting(home))
        for kind in KINDS * options.turns:
            for days, chat in chats.items():
                times[kind, days].append(await chat.turn(kind))
                await asyncio.sleep(0.1)  # For what it does after replying.
    print(f"{'p50 / p95 (ms)':16}{sizes[0]:8} days{sizes[1]:8} days{'p50 ratio':>12}")
    for kind in KINDS:
        few, many = (spine.p50_and_p95(times[kind, days]) for days in sizes)
        cells = (f"{median:.0f} / {slow:.0f}".rjust(13) for median, slow in (few, many))
        print(f"{kind:16}{''.join(cells)}{many[0] / few[0]:12.2f}")


async def over_many_turns(folder, options):
    async with chatting(Home(folder / "home"), _WITHOUT_HOURLY_LIMIT) as chat:
        each, samples = options.turns // _SAMPLES, []
        for sample in range(1, _SAMPLES + 1):
            times = [await chat.turn(_kind_of(number)) for number in range(each)]
            await spine.at_rest(chat.ivy)
            samples.append(spine.own_megabytes(chat.ivy))
            median, _slow = spine.p50_and_p95(times)
            memory = f"{spine.megabytes(chat.ivy):6.1f} MB PSS  {samples[-1]:6.1f} MB anonymous"
            print(f"after {sample * each:6} turns  {memory}  p50 {median:.0f} ms", flush=True)
    print(f"anonymous memory since the first sample: {samples[-1] - samples[0]:+.1f} MB")


def _kind_of(number):
    return "reminder" if number % 50 == 0 else KINDS[number % 2]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth")
    measures = parser.add_subparsers(required=True)
    data = measures.add_parser("data", help="a turn with some days' data, and with ten times that")
    data.add_argument("--days", type=int, default=365)
    data.add_argument("--turns", type=int, default=30, help="of each kind")
    data.add_argument("--keep", type=Path, metavar="FOLDER", help="reuse today's databases")
    data.set_defaults(measure=with_more_data, fewest_turns=2)
    memory = measures.add_parser("memory", help="memory while one conversation goes on and on")
    memory.add_argument("--turns", type=int, default=10_000)
    memory.set_defaults(measure=over_many_turns, fewest_turns=2 * _SAMPLES)
    options = parser.parse_args()
    if options.turns < options.fewest_turns:
        parser.error(f"it takes at least {options.fewest_turns} turns")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(options.measure(Path(folder), options))


if __name__ == "__main__":
    main()
