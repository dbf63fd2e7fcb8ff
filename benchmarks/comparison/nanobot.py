"""Installing and starting nanobot."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

import psutil

from benchmarks import spine

HOLD_MILLISECONDS = 200  # A fixed sleep in its Telegram channel.
# nanobot would install the last three itself, once Telegram is switched on.
_PACKAGES = (
    "nanobot-ai==0.5.0",
    "python-telegram-bot[socks,webhooks]==22.8",
    "socksio<2",
    "python-socks[asyncio]<3",
)
# It has no setting for the Bot API's address, so python-telegram-bot's default is overridden.
_LAUNCH = """
import os
from telegram.ext import ApplicationBuilder
from nanobot.cli.entry import main

build = ApplicationBuilder.build
ApplicationBuilder.build = lambda self: build(self.base_url(os.environ["BOT_API"]))
main()
"""


def install(environment):
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, environment], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--python", environment, *_PACKAGES], check=True)


class Nanobot:
    def __init__(self, environment, home, telegram, model):
        if [name for _index, name in socket.if_nameindex()] != ["lo"]:
            sys.exit("nanobot runs only in a network namespace that has nothing but loopback.")
        libraries = [str(each) for each in environment.glob("lib/*/site-packages")]
        if not (installed := list(distributions(name="nanobot-ai", path=libraries))):
            sys.exit(f"{environment} has no nanobot. Name a new folder, and it is installed there.")
        self.version = installed[0].version
        self._python, self._home, self._process = environment / "bin/python", home, None
        channel = {"enabled": True, "token": telegram.token, "allowFrom": [str(telegram.OWNER)]}
        config = {
            "agents": {"defaults": {"provider": "custom", "model": "gpt-5.4-mini"}},
            "providers": {"custom": {"apiKey": model.key, "apiBase": model.url}},
            "channels": {"telegram": channel},
        }
        (home / ".nanobot").mkdir(parents=True)
        (home / ".nanobot/config.json").write_text(json.dumps(config))
        # Online it downloads this vocabulary once. Without it, it would try again on every turn.
        vocabulary = shutil.copytree(spine.VOCABULARY, home / "vocabulary")
        self._env = {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "BOT_API": f"{telegram.url}/bot",
            "TIKTOKEN_CACHE_DIR": str(vocabulary),
        }

    async def __aenter__(self):
        return self

    async def __aexit__(self, error_type, *error):
        await self.interrupt()
        if error_type:
            print((self._home / "log").read_text()[-4000:], file=sys.stderr)

    async def start(self):
        with (self._home / "log").open("w") as log:
            self._process = await asyncio.create_subprocess_exec(
                *(self._python, "-c", _LAUNCH, "gateway"),
                env=self._env,
                cwd=self._home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    async def interrupt(self):
        if self.survivors():
            self._process.terminate()
            await self._process.wait()

    def survivors(self):
        if not self._process or self._process.returncode is not None:
            return []
        process = psutil.Process(self._process.pid)
        return [process, *process.children(recursive=True)]
