"""Rendering HTML mail in a child process, so that no mail can crash, stall or swell the assistant.

A search reads hundreds of mails, so one child serves all. Requests and answers are lines of JSON.
"""

import atexit
import hashlib
import json
import logging
import os
import resource
import signal
import sys
import threading
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen

from bot.readers import child
from bot.readers.html import Rendered
from bot.readers.mail import mail_html

log = logging.getLogger(__name__)

PROCESSOR_SECONDS = 15
_MEMORY = 1024**3


class _Renderer:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: Popen[bytes] | None = None
        self._fatal: set[bytes] = set()

    def render(self, source: str) -> Rendered | None:
        request = f"{json.dumps([source, PROCESSOR_SECONDS])}\n".encode()
        digest = hashlib.sha256(request).digest()
        with self._turn:
            if digest in self._fatal:  # Or it would hold up each search anew.
                return None
            try:
                return Rendered(*json.loads(self._ask(request)))
            except (BrokenPipeError, ValueError):
                log.warning("a mail's HTML ended its renderer with status %s", self.stop())
                self._fatal.add(digest)
                return None

    def stop(self) -> int | None:
        """End the child, if there is one, and return its status."""
        process, self._process = self._process, None
        if not process:
            return None
        with suppress(BrokenPipeError), process:
            process.kill()
        return process.wait()

    def _ask(self, request: bytes) -> bytes:
        if not self._process or self._process.poll() is not None:
            self.stop()
            command = (sys.executable, "-P", "-m", __name__)
            variables = child.environment()
            self._process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=variables)
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(request)
        self._process.stdin.flush()
        return self._process.stdout.readline()


_renderers: dict[int, _Renderer] = {}  # By process id: a fork must not use its parent's pipes.


def render(source: str) -> Rendered | None:
    """Return None for HTML that crashes the parser or passes a limit. Call it from a thread."""
    return _renderers.setdefault(os.getpid(), _Renderer()).render(source)


@atexit.register
def _stop() -> None:
    if renderer := _renderers.get(os.getpid()):
        renderer.stop()


def _serve() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A dump would be a copy of the mail.
    with suppress(ValueError):  # A stricter limit is in force already.
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    for source, seconds in map(json.loads, sys.stdin.buffer):
        signal.setitimer(signal.ITIMER_PROF, seconds)  # Its signal ends C code too.
        print(json.dumps(mail_html.render(source)), flush=True)


if __name__ == "__main__":
    _serve()
