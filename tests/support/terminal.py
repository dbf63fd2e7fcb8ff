"""A program at a real terminal, answered as a person would."""

import asyncio
import os
import pty
import re

from tests.support.process import environment
from tests.support.waiting import until
from tests.support.warm import WarmIvy


class Terminal:
    def __init__(self, home, *arguments):
        self._arguments = arguments
        self._env = environment(home)
        self._read_to = 0
        self._output = b""

    async def __aenter__(self):
        self._side, self._theirs = pty.openpty()
        device = os.ttyname(self._theirs)
        self._process = WarmIvy(
            self._arguments, env=self._env, cwd=".", stdin=device, output=device
        )
        asyncio.get_running_loop().add_reader(self._side, self._read)
        return self

    async def __aexit__(self, *error):
        self._process.kill()
        await self._process.wait()
        asyncio.get_running_loop().remove_reader(self._side)
        os.close(self._side)
        os.close(self._theirs)
        print(self.screen)

    @property
    def screen(self):
        return self._output.decode(errors="replace")

    def _read(self):
        self._output += os.read(self._side, 4096)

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
