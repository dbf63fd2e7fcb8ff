"""Memory for a briefing during two tasks: `.venv/bin/python -m benchmarks.peak`."""

import asyncio
import tempfile
from pathlib import Path

from benchmarks import spine
from config.home import Home
from tests.support.model import Model
from tests.support.process import IvyProcess
from tests.support.team import BRIEF, PASS
from tests.support.telegram import Telegram
from tests.support.waiting import until

SPECIALISTS = ("pix", "scout")


async def briefing_during_two_tasks(telegram, model):
    """The model holds its answers until all three jobs are waiting for one."""
    model.will_call("set_reminder", text="Call Ines", in_minutes=90)  # Something to brief on.
    await spine.reply_time(telegram, "Remind me to call Ines", patience=240)
    await asyncio.sleep(1)
    model.agent("Ada").default = PASS
    gates = [model.agent(name.title()).will_wait() for name in SPECIALISTS]
    model.will_call_all(*(("delegate", {"specialist": s, "brief": BRIEF}) for s in SPECIALISTS))
    telegram.write("Have two notes on tea written")
    await until(lambda: all(gate.reached for gate in gates), timeout=240)
    gates.append(model.will_wait())
    telegram.write("/brief morning")
    await until(lambda: gates[-1].reached, timeout=240)
    await asyncio.sleep(1)
    for gate in gates:
        gate.open()
    await until(lambda: sum("passed review" in text for text in telegram.texts) == 2)
    await until(lambda: any("briefing –" in text for text in telegram.texts))


async def measure(home):
    async with (
        Telegram() as telegram,
        Model() as model,
        IvyProcess(home.path, **spine.WITH_BYTECODE) as ivy,
    ):
        spine.prepare(home, telegram, model)
        await ivy.start()
        work, samples = asyncio.create_task(briefing_during_two_tasks(telegram, model)), []
        while not work.done():
            samples.append((spine.megabytes(ivy), len(ivy.survivors())))
            await asyncio.wait([work], timeout=0.5)
        await work
        await ivy.interrupt()
    print(
        "a briefing during two tasks: at most {:.0f} MB PSS in {} processes".format(*max(samples))
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Home(Path(folder, "home"))))
