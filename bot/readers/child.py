"""Work on a file in a process of its own, where it cannot stall or swell the assistant.

The child reads one line of JSON and then the file from stdin, and answers in JSON.
"""

import asyncio
import gc
import json
import logging
import math
import os
import resource
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from subprocess import PIPE
from typing import Any

from config import i18n
from config.errors import UserError
from config.i18n import _

log = logging.getLogger(__name__)

OBJECTS_PER_COLLECTION = 100_000
"""At Python's default, the collector walks a large document's tree again and again."""

_HARMLESS = ("PATH", "HOME", "TMPDIR", "LANG", "LC_*", "PYTHONHOME", "LD_LIBRARY_PATH")
_ROOT = Path(__file__).parents[2]


async def run(
    module: str,
    arguments: Sequence[str],
    content: bytes,
    *,
    seconds: float,
    memory: int | None,
    variables: Sequence[str] = (),
) -> Any:
    """Return the result of the function that `module` hands to `serve`, or raise its UserError.

    `memory` is in bytes and holds on Linux only. `variables` are patterns in upper case that name
    further environment variables for the child.
    """
    request = {
        "arguments": arguments,
        "language": i18n.language(),
        "seconds": seconds,
        "memory": memory,
    }
    command = (sys.executable, "-P", "-m", module)
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment(variables)
    )
    try:
        async with asyncio.timeout(seconds):
            output, _errors = await process.communicate(
                f"{json.dumps(request)}\n".encode() + content
            )
    except TimeoutError:
        raise UserError(
            _("Reading this file took too long. Send a smaller part of it, or try again later.")
        ) from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()  # `wait` can hang on a pipe that nobody empties.
    if process.returncode:
        log.warning("%s ended with status %s", module, process.returncode)
        raise UserError(
            _("Reading this file failed, probably for lack of memory. Send a smaller part of it.")
        )
    answer = json.loads(output)
    if "problem" in answer:
        raise UserError(answer["problem"])
    return answer["result"]


def serve(work: Callable[..., object]) -> None:
    """Answer the parent with `work(*arguments, content)`."""
    request = json.loads(sys.stdin.buffer.readline())
    i18n.use(request["language"])
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    signal.alarm(math.ceil(request["seconds"]) + 5)  # In case the parent dies before its timeout.
    if request["memory"] and sys.platform == "linux":
        with suppress(ValueError):  # A stricter limit is in force already.
            resource.setrlimit(resource.RLIMIT_AS, (request["memory"], request["memory"]))
    try:
        with redirect_stdout(sys.stderr):
            answer = {"result": work(*request["arguments"], sys.stdin.buffer.read())}
    except UserError as problem:
        if problem.__cause__:
            print(repr(problem.__cause__), file=sys.stderr)
        answer = {"problem": str(problem)}
    json.dump(answer, sys.stdout)


def environment(variables: Sequence[str] = ()) -> dict[str, str]:
    """Return a child's environment, which holds no secrets."""
    passed = {
        name: value
        for name, value in os.environ.items()
        if any(fnmatchcase(name.upper(), pattern) for pattern in (*_HARMLESS, *variables))
    }
    # -P keeps the working folder off the path, so a checkout that is not installed needs naming.
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(_ROOT)])
    return passed | {"PYTHONPATH": os.pathsep.join(paths)}
