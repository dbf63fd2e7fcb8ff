"""One connection, through the SDK. It is slow to import, so loaded on demand."""

import asyncio
import json
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import ValidationError

from bot.mcp.catalogue import Listed
from bot.mcp.results import BrokeOff, Output, SignedOut, Unreachable
from config.children import end_leftovers
from config.home import Home
from config.i18n import _
from config.mcp_file import Server

T = TypeVar("T")

MOST_TOOLS = 1000
_LARGEST_EVENT = 16 * 2**20
_SECONDS_TO_PART = 3
_LAST_WORDS = 20_000
# The SDK does not tell the process id, which is needed to end what a server leaves behind.
_RECORD_AND_RUN = 'echo "$$ $1" > "$0"; shift; exec "$@"'
_NOT_ATTEMPTED = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)
_QUOTING_LOGGERS = ("mcp.client", "mcp.shared", "client", "httpx2")


class Connection:
    def __init__(self, server: Server, home: Home) -> None:
        for name in _QUOTING_LOGGERS:
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._server, self._home = server, home
        self._is_sse = server.type.lower() == "sse"
        self._record = f"mcp-{os.urandom(6).hex()}"
        self._client: Client | None = None
        self._cause, self._signed_out = "", False
        self._ready, self._unwanted = asyncio.Event(), asyncio.Event()
        self._waiting: set[asyncio.Future[str]] = set()
        self._scope = anyio.CancelScope()
        # The SDK must be entered and left in one task, and its faults cancel that task.
        self.task = asyncio.create_task(self._hold())

    def close(self) -> None:
        """`task` ends once nothing is left of it."""
        if not self._unwanted.is_set():
            self._unwanted.set()
            self._scope.deadline = anyio.current_time() + _SECONDS_TO_PART * self._ready.is_set()

    async def tools(self) -> list[Listed]:
        try:
            return await self._while_alive(self._list())
        except Exception as error:
            kind = SignedOut if self._signed_out else Unreachable
            raise kind(self._cause or _cause_of(error)) from None

    async def call(self, tool: str, arguments: dict[str, Any], seconds: float) -> Output:
        assert self._client
        # Not `Client.call_tool`, which may send a call again.
        calling = self._client.session.call_tool(tool, arguments, allow_input_required=True)
        try:
            async with asyncio.timeout(seconds):
                result = await self._while_alive(calling)
        except TimeoutError:
            raise BrokeOff(f"It gave no answer within {seconds:g} s.") from None
        except Exception as error:
            if isinstance(error, MCPError) and error.code in _NOT_ATTEMPTED:
                return Output(error.message, is_error=True)
            raise BrokeOff(_cause_of(error)) from None
        if not isinstance(result, types.CallToolResult):
            return Output(_("The tool asks for input that I cannot give."), is_error=True)
        text = "\n".join(map(_as_text, result.content))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        return Output(text, result.is_error)

    async def _list(self) -> list[Listed]:
        await self._ready.wait()
        assert self._client
        tools: list[types.Tool] = []
        cursor = None
        while self._client.server_capabilities.tools is not None and len(tools) < MOST_TOOLS:
            page = await self._client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        return [
            Listed(
                tool.name,
                tool.description or "",
                tool.input_schema,
                bool(tool.annotations and tool.annotations.read_only_hint),
            )
            for tool in tools[:MOST_TOOLS]
        ]

    async def _while_alive(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.create_task(work)
        self._waiting.add(lost := asyncio.Future[str]())
        ends: list[asyncio.Future[Any]] = [task, self.task, lost]
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise Unreachable(lost.result()) if lost.done() else ConnectionError
            return task.result()
        finally:
            self._waiting.discard(lost)
            task.cancel()

    def _give_up(self, cause: str) -> None:
        """A request will get no answer. Among several, the SDK does not tell which."""
        if len(self._waiting) == 1:
            self._waiting.pop().set_result(cause)

    async def _hold(self) -> None:
        # What a server prints may hold its keys, so it stays out of the log.
        with tempfile.TemporaryFile("w+") as printed:
            try:
                with self._scope:
                    async with AsyncExitStack() as stack:
                        transport = await self._transport(stack, printed)
                        self._client = await stack.enter_async_context(
                            Client(transport, cache=None, message_handler=self._note_unreadable)
                        )
                        self._client.session.validate_tool_result = _take_any  # type: ignore[method-assign]
                        self._ready.set()
                        self._cause = ""
                        await self._unwanted.wait()
            except Exception as error:
                start = max(0, os.fstat(printed.fileno()).st_size - _LAST_WORDS)
                said = os.pread(printed.fileno(), _LAST_WORDS, start).decode(errors="replace")
                last_line = said.strip().rpartition("\n")[2]
                self._cause = f"{self._cause or _cause_of(error)} {last_line}".strip()
            finally:
                await asyncio.to_thread(end_leftovers, self._home, self._record)

    async def _transport(self, stack: AsyncExitStack, printed: Any) -> Any:
        server = self._server
        if server.command:
            return stdio_client(self._program(), printed)
        new_http = partial(httpx2.AsyncClient, event_hooks={"response": [self._note_status]})
        if self._is_sse:
            return sse_client(server.url, server.headers, httpx_client_factory=new_http)
        http = await stack.enter_async_context(new_http(headers=server.headers, timeout=None))
        return streamable_http_client(
            server.url, http_client=http, max_sse_event_size=_LARGEST_EVENT
        )

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK keeps the status to itself."""
        if response.request.method == "POST" or self._is_sse:  # Otherwise a GET is optional.
            self._signed_out = response.status_code in (401, 403)
            text = _("It answers with status {status}. Check its url and headers.")
            self._cause = text.format(status=response.status_code) if response.is_error else ""
            if self._is_sse and response.is_error:  # The SDK would go on waiting.
                self._give_up(self._cause)

    async def _note_unreadable(self, message: object) -> None:
        """The SDK drops what it cannot parse. That suits a server's chatter, but not an answer."""
        if isinstance(message, ValidationError) and _is_answer(message.errors()[0]["input"]):
            text = _("{source} could not be read. {why}")
            self._give_up(text.format(source=self._server.name, why=message.errors()[0]["msg"]))

    def _program(self) -> StdioServerParameters:
        """The SDK adds only HOME, LOGNAME, PATH, SHELL, TERM and USER to the environment."""
        server = self._server
        folder = self._home.path / Path(server.cwd or self._home.workspace).expanduser()
        command = str(Path(server.command).expanduser())
        command = str(folder / command) if "/" in server.command else command
        if not folder.is_dir():
            raise Unreachable(_("The folder given as cwd does not exist."))
        if not (program := shutil.which(command, path=server.env.get("PATH"))):
            raise Unreachable(
                _("I cannot find its command. Give the full path, and the rest as args.")
            )
        record = self._home.run / f"{self._record}.pid"
        return StdioServerParameters(
            command="/bin/sh",
            args=["-c", _RECORD_AND_RUN, str(record), str(time.time()), program, *server.args],
            env=server.env,
            cwd=folder,
            encoding_error_handler="replace",
        )


async def _take_any(name: str, result: types.CallToolResult) -> None:
    """The SDK would discard an answer that misses the tool's schema, though the work is done."""


def _is_answer(line: Any) -> bool:
    """Python's parser takes what the SDK's refuses, such as half a surrogate pair."""
    with suppress(TypeError, ValueError, RecursionError):
        said = json.loads(line)
        return "jsonrpc" in said and "id" in said and "method" not in said
    return False


def _cause_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Unreachable):
        return str(error)
    if isinstance(error, httpx2.ConnectError):
        return _("I cannot connect to it. Check its url, and that it runs.")
    if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED:
        return error.message
    return _("It has ended the connection, or does not speak MCP.")


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
        case _:
            return _("({kind}, not shown)").format(kind=block.type)
