"""A program at a real terminal, answered as a person would."""

import asyncio
import os
import pty
import re
from contextlib import suppress

from tests.support.process import FROM_CHECKOUT, environment
from tests.support.waiting import until


class Terminal:
    def __init__(self, home, *arguments):
        self._arguments = arguments
        self._env = environment(home)
        self._read_to = 0
        self._output = b""

    async def __aenter__(self):
        self._side, theirs = pty.openpty()
        self._process = await asyncio.create_subprocess_exec(
            *FROM_CHECKOUT,
            *self._arguments,
            env=self._env,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)
        asyncio.get_running_loop().add_reader(self._side, self._read)
        return self

    async def __aexit__(self, *error):
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
        asyncio.get_running_loop().remove_reader(self._side)
        os.close(self._side)
        print(self.screen)

    @property
    def screen(self):
        return self._output.decode(errors="replace")

    def _read(self):
        try:
            self._output += os.read(self._side, 4096)
        except OSError:  # The program has ended.
            asyncio.get_running_loop().remove_reader(self._side)

    async def expect(self, pattern):
        match = await until(lambda: re.compile(pattern).search(self.screen, self._read_to))
        self._read_to = match.end()
        return match

    async def answer(self, question, text):
        await self.expect(f"{question}[^\n]*: ")
        self.type(text)

    def type(self, text):
        os.write(self._side, f"{text}\n".encode())

    async def status(self):
        return await self._process.wait()
