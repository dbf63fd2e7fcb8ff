import argparse
import asyncio
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.comparison import measuring, nanobot

_ISOLATED = (
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks.comparison")
parser.add_argument("environment", type=Path, help="nanobot's virtual environment; made if missing")
parser.add_argument("--turns", type=int, default=60)
parser.add_argument("--starts", type=int, default=3)
parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
options = parser.parse_args()
if options.turns < 2 or options.starts < 1:
    parser.error("it takes at least two turns and one start")

environment = options.environment.resolve()
if not options.inside:
    if not environment.exists():
        nanobot.install(environment)
    again = (sys.executable, "-m", "benchmarks.comparison", *sys.argv[1:], "--inside")
    os.execvp(_ISOLATED[0], [*_ISOLATED, *again])
with tempfile.TemporaryDirectory() as folder:
    asyncio.run(measuring.compare(environment, Path(folder), options.turns, options.starts))
