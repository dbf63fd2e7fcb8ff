"""Which pairs go to the contradiction check: `python -m benchmarks.contradictions [MODEL]`.

The entries of contradictions.yaml are kept five to a day, in ten shuffled orders, and each night's
pairs are counted. MODEL is an embedding model; without one, search runs on keywords.
"""

import asyncio
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from bot.memory import entries
from bot.memory.kinds import Trust
from bot.memory.search import index
from bot.memory.upkeep import contradictions
from bot.startup import open_core
from config import env_file
from config.clock import SystemClock
from config.home import Home

A_DAY, ORDERS = 5, 10
SUBJECTS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
SUBJECT_OF = {text.lstrip("!"): n for n, texts in enumerate(SUBJECTS) for text in texts}
CLASHES = {frozenset((it[0], text[1:])) for it in SUBJECTS for text in it if text[0] == "!"}


async def pairs_asked(core, texts):
    for start in range(0, len(texts), A_DAY):
        with core.write() as tx:
            drafts = (entries.Draft(it, Trust.OWNER, "ivy") for it in texts[start : start + A_DAY])
            new = [entries.keep(tx, draft, ()).entry for draft in drafts]
        await index.embed_missing(core, lambda done, total: None)
        with core.read() as tx:
            for first, second in contradictions.candidates(core, tx, new):
                yield first.text, second.text


async def main(model="off"):
    count = Counter()
    for seed in range(ORDERS):
        with tempfile.TemporaryDirectory() as folder:
            (home := Home(Path(folder))).prepare()
            env_file.update(home, {"IVY_EMBEDDING_MODEL": model})
            core = open_core(home, SystemClock())
            texts = random.Random(seed).sample(list(SUBJECT_OF), len(SUBJECT_OF))
            async for first, second in pairs_asked(core, texts):
                count["pairs"] += 1
                count["unrelated"] += SUBJECT_OF[first] != SUBJECT_OF[second]
                count["found"] += frozenset((first, second)) in CLASHES
            core.close()
    print(
        f"{len(SUBJECT_OF)} entries: {count['pairs'] / ORDERS:.0f} pairs, "
        f"{count['unrelated'] / count['pairs']:.0%} unrelated, "
        f"{count['found'] / ORDERS:.1f} of {len(CLASHES)} contradictions among them"
    )


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
