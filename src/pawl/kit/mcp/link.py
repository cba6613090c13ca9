"""A connection to one MCP server, for code that is not asynchronous. Only this module needs the `mcp` extra."""

import logging
import math
import os
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.abc import TaskStatus
from anyio.from_thread import start_blocking_portal
from mcp import Client, types
from mcp.client import MCPMessage, SendNext
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError, SessionNotFoundError
from mcp.shared.message import SessionMessage

from pawl.core.errors import ToolError
from pawl.kit.mcp.entries import Entry
from pawl.kit.mcp.schemas import schema_problem
from pawl.workspace.program import Program
from pawl.workspace.shell import NO_SANDBOX

T = TypeVar("T")
START = 30  # seconds
MAX_PAGES = 50

for name in ("mcp", "client"):  # the SDK logs tracebacks for failures that it also raises
    logging.getLogger(name).addHandler(logging.NullHandler())


class Link:
    """Connects on first use, and again after the server has hung or died. Every failure is a ToolError."""

    def __init__(self, entry: Entry, root: Path, before_start: Callable[[], None] = lambda: None) -> None:
        self._entry, self._root, self._before_start = entry, root, before_start
        self._open = ExitStack()
        self._client: Client | None = None
        self._program: Program | None = None
        self.malformed: dict[str, str] = {}  # the tools that `tools` left out, and why

    def tools(self) -> list[types.Tool]:
        async def every_page(client: Client) -> list[types.Tool]:
            if not client.server_capabilities.tools or (client.server_info and client.server_info.name == "pawl"):
                return []
            found, cursor = [], None
            for _ in range(MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                found += page.tools
                if not (cursor := page.next_cursor):
                    break
            return found

        return self._ask(every_page, START)

    def call(self, name: str, arguments: dict[str, Any], seconds: float) -> types.CallToolResult:
        return self._ask(lambda client: client.call_tool(name, arguments), seconds)

    def close(self) -> None:
        self._client = self._program = None
        self._open.close()

    def _ask(self, question: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        async def in_time(client: Client) -> T:
            with anyio.fail_after(seconds):
                return await question(client)

        if not self._client:
            self._before_start()
        try:
            client = self._client = self._client or self._connect()
            return self._portal.call(in_time, client)
        except Exception as raised:
            error: BaseException = raised
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            why = (self._program and self._program.ending) or str(error) or type(error).__name__
            if isinstance(error, TimeoutError):
                why = f"it gave no answer in {seconds if self._client else START:g} seconds"
            if not (self._client and _is_an_answer(error)):
                self.close()
            raise ToolError(f"{why.rstrip('.')}.") from None

    def _connect(self) -> Client:
        if self._entry.words:
            # The user's own PATH: the project's folders of programs are no place to find one that runs unconfined.
            env = {"PATH": os.environ.get("PATH", os.defpath), **self._entry.env}
            self._program = Program(self._root, f"exec {shlex.join(self._entry.words)}", NO_SANDBOX, env)
        self._portal = self._open.enter_context(start_blocking_portal())
        self._open.callback(self._portal.call, self._portal.stop, True)
        if self._program:
            self._open.callback(self._program.close)
        client: Client = self._portal.start_task(self._stay_connected)[1]
        return client

    async def _stay_connected(self, *, task_status: TaskStatus[Client]) -> None:
        with anyio.fail_after(START) as scope:
            transport = _pipes(self._program) if self._program else _http(self._entry)
            async with Client(transport, middleware=[self._mend_listing]) as client:
                scope.deadline = math.inf
                task_status.started(client)
                await anyio.sleep_forever()

    async def _mend_listing(self, message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
        """The SDK refuses a whole listing for one tool that breaks the protocol, and lists again at the first call."""
        result = await call_next(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        return result | {"tools": [tool for each in result["tools"] if (tool := self._mended(each))]}

    def _mended(self, listed: Any) -> dict[str, Any] | None:
        """Only the fields that Pawl uses. Servers often leave out the schema's type, or an empty schema."""
        listed = listed if isinstance(listed, dict) else {}
        name, schema = listed.get("name"), listed.get("inputSchema") or {}
        if not isinstance(name, str) or not isinstance(schema, dict) or schema.get("type", "object") != "object":
            self.malformed[str(name)] = "it needs a name, and a schema that describes an object"
            return None
        schema = {key: value for key, value in schema.items() if value is not None} | {"type": "object"}
        if problem := schema_problem(schema):
            self.malformed[name] = problem
            return None
        return {"name": name, "description": str(listed.get("description") or ""), "inputSchema": schema}


def _is_an_answer(error: BaseException) -> bool:
    """A server that refuses one request is still worth talking to."""
    gone = isinstance(error, SessionNotFoundError)
    return isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED and not gone


@asynccontextmanager
async def _http(entry: Entry) -> AsyncIterator[Any]:
    async with (
        httpx2.AsyncClient(headers=entry.headers, timeout=None) as http,
        streamable_http_client(entry.url, http_client=http) as streams,
    ):
        yield streams


@asynccontextmanager
async def _pipes(program: Program) -> AsyncIterator[Any]:
    """In place of the SDK's own, whose process would outlive a runner that is killed."""
    heard, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, said = anyio.create_memory_object_stream[SessionMessage]()

    async def read() -> None:
        with heard, program.output, suppress(anyio.BrokenResourceError):
            while line := await anyio.to_thread.run_sync(program.output.readline):
                with suppress(ValueError):  # a banner, or a stray print
                    message = types.jsonrpc_message_adapter.validate_json(line.decode(errors="replace"), by_name=False)
                    await heard.send(SessionMessage(message))

    async def write() -> None:
        with said:
            async for each in said:
                program.send(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async with anyio.create_task_group() as group:
        group.start_soon(read)
        group.start_soon(write)
        try:
            yield incoming, outgoing
        finally:
            group.cancel_scope.cancel()
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(program.close)  # which ends the read that is waiting
