"""`ivy chat`: the terminal as a client of the running Ivy, which it starts if there is none."""

import asyncio
import io
import json
import re
import subprocess
import sys
import threading
import uuid
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp

from bot.agent.incoming import LARGEST_FILE
from bot.system import instance
from bot.system.instance import Address
from config import env_file, i18n
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings

_SHOWN_AT_START = 6
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # Text must not steer the terminal.


def main(options: Namespace) -> None:
    home = Home.locate()
    i18n.use(Settings.of(env_file.read(home)).language)
    try:
        asyncio.run(_chat(home))
    except* aiohttp.ClientResponseError:
        sys.exit(_("Ivy did not take that. Her disk may be full; `ivy doctor` tells."))
    except* aiohttp.ClientError:
        sys.exit(_("The connection to Ivy was lost. Is she still running?"))


async def _chat(home: Home) -> None:
    async with (
        _ivy(home) as address,
        aiohttp.ClientSession(
            address.url,
            headers={"Authorization": f"Bearer {address.token}"},
            timeout=aiohttp.ClientTimeout(total=None),
            raise_for_status=True,
        ) as session,
        asyncio.TaskGroup() as tasks,
    ):
        terminal = Terminal(session, home)
        listening = tasks.create_task(terminal.listen())
        await terminal.until_idle(None)
        if sys.stdin.isatty():
            print(_("Type a message, /attach PATH, /help, or Ctrl-D to leave."), flush=True)
        async for line in _lines():
            if line.strip().lower() in ("/quit", "/exit"):
                break
            sent = await terminal.enter(line.strip())
            if sent and not sys.stdin.isatty():  # A script's next line may need the answer.
                await terminal.until_idle(sent)
        listening.cancel()


class Terminal:
    def __init__(self, session: aiohttp.ClientSession, home: Home) -> None:
        self._session = session
        self._home = home
        self._buttons: list[str] = []
        self._seen: set[str] = set()
        self._update: dict[str, Any] | None = None
        self._new_update = asyncio.Condition()

    async def enter(self, line: str) -> str | None:
        """Send a line, where `/2` is a tap on button 2. Returns the input's id."""
        if not line:
            return None
        if line.split()[0] == "/attach":
            return await self._attach(line.removeprefix("/attach"))
        sent = {"id": uuid.uuid4().hex, "channel": "terminal", "text": line}
        if tap := re.fullmatch(r"/(\d{1,6})", line):
            if not 0 < int(tap[1]) <= len(self._buttons):
                print(_("There is no button {number}.").format(number=tap[1]), flush=True)
                return None
            sent |= {"kind": "tap", "text": self._buttons[int(tap[1]) - 1]}
        async with self._session.post("api/input", json=sent):
            return sent["id"]

    async def _attach(self, argument: str) -> str | None:
        """Handle `/attach PATH [words]`. A path with spaces takes quotes."""
        typed = re.fullmatch(r"""\s*(?:"([^"]+)"|'([^']+)'|((?:\\ |\S)+))\s*(.*)""", argument)
        if not typed:
            print(_("Name a file: /attach PATH, and after it any words."), flush=True)
            return None
        path, words = Path(typed[1] or typed[2] or typed[3].replace("\\ ", " ")), typed[4]
        try:
            size, content = await asyncio.to_thread(_read_unless_huge, path)
        except OSError as error:
            print(f"{path}: {error.strerror}", flush=True)
            return None
        details = {"id": uuid.uuid4().hex, "channel": "terminal", "name": path.name}
        query = {**details, "size": str(size), "more": str(bool(words))}
        async with self._session.post("api/upload", params=query, data=io.BytesIO(content)):
            return await self.enter(words) or details["id"]

    async def until_idle(self, after: str | None) -> None:
        def idle() -> bool:
            if after is None or self._update is None:
                return self._update is not None
            return after in self._seen and not self._update["busy"]

        async with self._new_update:
            await self._new_update.wait_for(idle)

    async def listen(self) -> None:
        async with self._session.get("api/events", params={"format": "text"}) as response:
            unread = b""
            async for chunk in response.content.iter_any():
                *events, unread = (unread + chunk).split(b"\n\n")
                for event in events:
                    await self._take(json.loads(event.removeprefix(b"data: ")))
        raise aiohttp.ServerDisconnectedError

    async def _take(self, update: dict[str, Any]) -> None:
        entries, first = update["entries"], update.get("first", False)
        if first:
            self._seen |= {entry["id"] for entry in entries[:-_SHOWN_AT_START]}
            entries = entries[-_SHOWN_AT_START:]
            if not sys.stdin.isatty():
                self._seen |= {entry["id"] for entry in entries}
                entries = []
        for entry in entries:
            if text := await self._describe(entry, first):
                print(_CONTROL.sub("", text), flush=True)
            self._seen |= {entry["id"], entry.get("sent_as", "")}
        self._seen.add(update["latest_input"])
        async with self._new_update:
            self._update = update
            self._new_update.notify_all()

    async def _describe(self, entry: dict[str, Any], from_history: bool) -> str:
        if entry["from"] == "owner":
            typed_here = entry["channel"] == "terminal" and not from_history
            return "" if typed_here else f"{_('You')}: {entry['text'] or '📎'}"
        if entry["id"] in self._seen:
            change = " ".join(filter(None, (entry["status"], self._number(entry["buttons"]))))
            return change and f"  → {change}"
        lines = [entry["note"], f"Ivy: {entry['content']}", entry["status"]]
        if entry["file"]:
            lines.append(f"📎 {await self._download(entry['id'], entry['file'])}")
        return "\n".join([*filter(None, (*lines, self._number(entry["buttons"]))), ""])

    def _number(self, buttons: list[dict[str, str]]) -> str:
        """Return buttons with numbers. None is reused, so a tap cannot hit a newer card."""
        self._buttons += [each["data"] for each in buttons if each["data"] not in self._buttons]
        numbered = (f"[/{self._buttons.index(b['data']) + 1} {b['label']}]" for b in buttons)
        return "  ".join(numbered)

    async def _download(self, entry_id: str, file: dict[str, str]) -> str:
        name = re.sub(r"[^\w.-]", "_", file["name"])
        path = self._home.path / "downloads" / f"{entry_id.removeprefix('out-')}-{name}"
        path.parent.mkdir(exist_ok=True)
        async with self._session.get(file["url"]) as response:
            path.write_bytes(await response.read())
        return str(path)


def _read_unless_huge(path: Path) -> tuple[int, bytes]:
    with path.expanduser().open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    return len(content), content if len(content) <= LARGEST_FILE else b""


async def _lines() -> AsyncIterator[str]:
    """Yield input lines from a daemon thread, since a terminal read cannot be cancelled."""
    lines: asyncio.Queue[str] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def read() -> None:
        # Its own file object: at exit Python would wait for the lock on `sys.stdin`.
        with open(sys.stdin.fileno(), errors="replace", closefd=False) as source:
            for line in source:
                loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, "")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line


@asynccontextmanager
async def _ivy(home: Home) -> AsyncIterator[Address]:
    if address := instance.address(home):
        yield address
        return
    print(_("Starting Ivy for as long as this chat is open…"), file=sys.stderr, flush=True)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "bot.cli", stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    try:
        while not (address := instance.address(home)):
            if process.returncode is not None:
                raise UserError(_("Ivy did not start."))
            await asyncio.sleep(0.05)
        yield address
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
