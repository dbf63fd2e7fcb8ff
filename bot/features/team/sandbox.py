"""Running commands under bubblewrap. Files go in and come back through pipes, as values."""

import asyncio
import base64
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
from asyncio.subprocess import Process
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from pydantic import Base64Bytes, TypeAdapter, ValidationError

from bot.features.team import bubblewrap, folder
from config.errors import UserError
from config.i18n import _
from config.text import storable

log = logging.getLogger(__name__)

IGNORED = frozenset(
    {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".venv", "node_modules"}
)
_MB = 10**6
_SHOWN = 4000  # Bytes of the output's start, and as many of its end.
_KILLED = 137
_UNCHANGED = "Your folder is as it was before this command."
_INVENTORY = """
import importlib.metadata, json, pkgutil, platform
modules = [each.name for each in pkgutil.iter_modules()]
found = importlib.metadata.distributions()
packages = {str(each.metadata["Name"]): str(each.version) for each in found}
with open("python.json", "w") as file:
    json.dump(dict(version=platform.python_version(), modules=modules, packages=packages), file)
"""


@dataclass(frozen=True)
class FileData:
    content: bytes
    executable: bool = False


@dataclass(frozen=True)
class CommandResult:
    status: int
    output: str
    """Both streams, bounded; it says so if a limit ended the command."""
    files: Mapping[str, FileData]
    """The folder afterwards."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 120
    memory_mb: int = 1000
    processes: int = 64
    """Threads count too."""
    file_mb: int = 50
    disk_mb: int = 100
    """For each of the folder, /tmp and /dev/shm."""
    output_mb: int = 5


LIMITS = Limits()


@dataclass(frozen=True)
class Python:
    version: str
    modules: frozenset[str]
    packages: dict[str, str]
    """The version of each."""


class _Exceeded(Exception):
    """A limit was reached. The text names it."""


def missing() -> str:
    """Return why code cannot run here and how to fix that, or "" if it can."""
    if (complaint := _probe()) == "":
        return ""
    if sys.platform != "linux":
        fix = _("It needs Linux: run me in a Linux virtual machine.")
    elif complaint is None or "Unknown option" in complaint:
        fix = _("Install bubblewrap 0.8 or newer (`sudo apt install bubblewrap`) and restart me.")
    elif "python" in complaint:
        fix = _("Install Python for it (`sudo apt install python3`) and restart me.")
    else:
        fix = _(
            "bubblewrap is installed, but this system or container forbids it user namespaces. "
            "Allow them as docs/sandbox.md describes, and restart me."
        )
    return _("Running code is off, as there is no sandbox here. {fix}").format(fix=fix)


@cache
def _probe() -> str | None:
    """Return bubblewrap's error, "" if it works, or None if it is not installed."""
    if sys.platform != "linux" or not shutil.which("bwrap"):
        return None
    try:
        tried = _run_own(["true"])
        complaint = f"exit {tried.returncode}: {tried.stderr!r}" if tried.returncode else ""
    except (OSError, subprocess.TimeoutExpired) as error:
        complaint = type(error).__name__
    if complaint:
        log.warning("the sandbox does not start: %s", complaint)
    return complaint


@cache
def python() -> Python:
    """Return what the sandbox's Python has. There must be a sandbox."""
    report = _returned(bytearray(_run_own(["python3", "-c", _INVENTORY]).stdout))
    return TypeAdapter(Python).validate_json(report["python.json"].content)


def _run_own(command: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
    """Run a short command of Ivy's own, and wait for it."""
    return subprocess.run(
        bubblewrap.command_line(_MB),
        input=_order(command, {}, LIMITS),
        capture_output=True,
        timeout=20,
        **bubblewrap.process_options(),
    )


def is_ignored(path: str) -> bool:
    return not IGNORED.isdisjoint(path.lower().split("/"))


async def run(
    command: Sequence[str],
    files: Mapping[str, FileData],
    limits: Limits = LIMITS,
    *,
    wheels: Sequence[Path] = (),
) -> CommandResult:
    """Run in a folder that holds `files`, with `wheels` installed. May raise UserError."""
    if advice := missing():
        raise UserError(advice)
    if any("\0" in word for word in command):
        raise UserError("A command cannot hold a NUL character.")
    printed = bytearray()
    try:
        with ExitStack() as stack:  # As open files: whoever it runs as may not enter their folder.
            opened = [stack.enter_context(path.open("rb")).fileno() for path in wheels]
            order = _order(command, files, limits, opened)
            status, report = await _supervise(order, opened, printed, limits)
    except _Exceeded as limit:
        return CommandResult(
            _KILLED, f"{_shown(printed)}\n[Ended at the limit of {limit}. {_UNCHANGED}]", files
        )
    try:
        unseen = {path: file for path, file in files.items() if is_ignored(path)}
        return CommandResult(status, _shown(printed), unseen | _returned(report))
    except UserError as error:
        return CommandResult(status, f"{_shown(printed)}\n[{error} {_UNCHANGED}]", files)


def _order(
    command: Sequence[str],
    files: Mapping[str, FileData],
    limits: Limits,
    wheels: Sequence[int] = (),
) -> bytes:
    order = {
        "command": list(command),
        "files": {
            folder.checked(path): (base64.b64encode(file.content).decode(), file.executable)
            for path, file in files.items()
        },
        "wheels": wheels,
        "limits": {
            "RLIMIT_DATA": limits.memory_mb * _MB,
            "RLIMIT_NPROC": limits.processes,
            "RLIMIT_FSIZE": limits.file_mb * _MB,
            "RLIMIT_NOFILE": 256,
            "RLIMIT_CORE": 0,
        },
        "ignored": sorted(IGNORED),
        "most_files": folder.MOST_FILES,
        "most_bytes": folder.MOST_MB * _MB,
    }
    return json.dumps(order).encode()


async def _supervise(
    order: bytes, wheels: Sequence[int], printed: bytearray, limits: Limits
) -> tuple[int, bytearray]:
    process = await _start(limits, wheels)
    assert process.stdin
    assert process.stdout
    assert process.stderr
    report = bytearray()
    try:
        process.stdin.write(order)
        process.stdin.close()
        async with asyncio.timeout(limits.seconds), asyncio.TaskGroup() as group:
            group.create_task(_gather(process.stderr, printed, limits.output_mb))
            group.create_task(_gather(process.stdout, report, 2 * folder.MOST_MB))
            watching = group.create_task(_watch_memory(process.pid, limits.memory_mb))
            status = await process.wait()
            watching.cancel()
    except TimeoutError:
        raise _Exceeded(f"{limits.seconds:g} seconds") from None
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    finally:
        await _end(process)
    return status, report


async def _start(limits: Limits, wheels: Sequence[int]) -> Process:
    starting = asyncio.create_task(
        asyncio.create_subprocess_exec(
            *bubblewrap.command_line(limits.disk_mb * _MB, packages=bool(wheels)),
            pass_fds=wheels,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **bubblewrap.process_options(),
        )
    )
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:  # asyncio would kill only bubblewrap, and wait for its child.
        await _end(await starting)
        raise


async def _end(process: Process) -> None:
    if process.returncode is None:
        _kill(process.pid)
    await process.communicate()


def _kill(pid: int) -> None:
    """Kill process 1 inside, which ends all others. It follows bubblewrap only once set up."""
    with suppress(psutil.Error, ProcessLookupError):
        os.killpg(pid, signal.SIGSTOP)  # Or the init process could be born after the search for it.
        for child in psutil.Process(pid).children():
            child.kill()
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


async def _gather(stream: asyncio.StreamReader, into: bytearray, most_mb: int) -> None:
    while chunk := await stream.read(2**16):
        into += chunk
        if len(into) > most_mb * _MB:
            raise _Exceeded(f"{most_mb} MB of output")


async def _watch_memory(pid: int, most_mb: int) -> None:
    """Limit the memory of all processes together. The kernel limits only each one."""
    while True:
        await asyncio.sleep(0.2)
        if await asyncio.to_thread(_memory_under, pid) > most_mb * _MB:
            raise _Exceeded(f"{most_mb} MB of memory")


def _memory_under(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                total += child.memory_info().rss
    return total


def _shown(printed: bytearray) -> str:
    if (left_out := len(printed) - 2 * _SHOWN) > 0:
        gap = f"\n[{left_out} bytes left out]\n".encode()
        printed = printed[:_SHOWN] + gap + printed[-_SHOWN:]
    return storable(printed.decode(errors="replace"))


def _returned(report: bytearray) -> dict[str, FileData]:
    """Return the reported files, checked: the command could have tampered with the report."""
    shape = TypeAdapter[dict[str, tuple[bytes, bool]] | None](
        dict[str, tuple[Base64Bytes, bool]] | None
    )
    try:
        found = shape.validate_json(report)
    except ValidationError:
        raise UserError("The files could not be read back; use plain names.") from None
    if (
        found is None
        or len(found) > folder.MOST_FILES
        or sum(len(content) for content, _executable in found.values()) > folder.MOST_MB * _MB
    ):
        raise UserError(
            f"Your folder holds at most {folder.MOST_FILES} files and {folder.MOST_MB} MB."
        )
    return {folder.checked(path): FileData(*file) for path, file in found.items()}
