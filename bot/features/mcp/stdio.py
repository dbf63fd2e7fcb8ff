"""The stdio transport. The SDK's own takes lines of any length, in quadratic time."""

import asyncio
import subprocess
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO, Any

import anyio
from mcp import types
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage

_SECONDS_TO_EXIT = 2


@asynccontextmanager
async def transport(
    command: Sequence[str],
    *,
    env: Mapping[str, str],
    cwd: Path,
    errors: IO[Any],
    record: Path,
    longest: int,
    on_too_long: Callable[[], None],
) -> AsyncIterator[tuple[Any, Any]]:
    """Start a server, and yield its streams. The caller ends what is left of it, by its `record`.

    Of Ivy's environment it gets only HOME, LOGNAME, PATH, SHELL, TERM and USER.
    """
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with anyio.CancelScope(shield=True):
        process = await asyncio.create_subprocess_exec(
            *command,
            env=get_default_environment() | dict(env),
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            limit=longest,
            start_new_session=True,
        )
    assert process.stdin
    assert process.stdout
    stdin, stdout = process.stdin, process.stdout

    async def read() -> None:
        with to_client, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            try:
                while line := await stdout.readline():
                    await to_client.send(_parsed(line))
            except ValueError:
                on_too_long()

    async def write() -> None:
        with to_client, from_client, suppress(OSError):
            async for each in from_client:
                line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                stdin.write(f"{line}\n".encode())
                await stdin.drain()

    tasks = [asyncio.create_task(read()), asyncio.create_task(write())]
    try:
        record.write_text(f"{process.pid} {time.time()}")  # noqa: ASYNC240
        with incoming, outgoing:
            yield incoming, outgoing
    finally:
        for task in tasks:
            task.cancel()
        stdin.close()
        with anyio.move_on_after(_SECONDS_TO_EXIT, shield=True):
            await asyncio.wait(tasks)
            while await stdout.read(2**16):  # A server with a full pipe could not exit.
                pass
            await process.wait()


def _parsed(line: bytes) -> SessionMessage | Exception:
    try:
        text = line.decode(errors="replace")  # The protocol prescribes UTF-8.
        return SessionMessage(types.jsonrpc_message_adapter.validate_json(text, by_name=False))
    except ValueError as error:
        return error
