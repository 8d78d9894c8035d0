"""One connection to a server, through the official SDK. Importing this is slow, so it is done in a thread."""

import asyncio
import contextlib
import importlib.metadata
import ipaddress
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from smith_tui.api import ToolError
from smith_tui.plugins._server_process import MAX_MESSAGE, ServerProcess
from smith_tui.plugins.mcp.definitions import Definition

T = TypeVar("T")
_IDENTITY = types.Implementation(name="smith", version=importlib.metadata.version("smith-tui"))
_MAX_PAGES = 100
_CHANGES = (types.ToolListChangedNotification, types.PromptListChangedNotification)
_PAUSE = 1.0
"""Seconds between listings, so that a server which never stops announcing changes costs little."""

for _name in ("mcp", "client"):  # with no handler, Python would print the SDK's warnings over the screen
    logging.getLogger(_name).addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Catalogue:
    tools: list[types.Tool]
    prompts: list[types.Prompt]
    has_resources: bool
    instructions: str


class Connection:
    def __init__(self, definition: Definition, process: ServerProcess | None, on_list: Callable[[Catalogue], None]):
        self._definition, self._process, self._on_list = definition, process, on_list
        self._stale, self._listing = asyncio.Event(), asyncio.Lock()
        self._stale.set()
        self._refusal = ""
        """What the last HTTP status said, if it was an error. The SDK does not pass it on."""
        self.lost = asyncio.Event()

    async def run(self, probe: bool, ready: Callable[[], None]) -> None:
        """Connect, and stay until the server has gone. Without `probe`, only the older handshake is tried."""
        transport = self._pipes(self._process) if self._process else self._http()
        self.client = Client(
            transport,
            mode="auto" if probe else "legacy",
            client_info=_IDENTITY,
            message_handler=self._hear,
            cache=None,
            validate_tool_results=False,  # the call has had its effect, so the model is better off with the result
        )
        async with self.client, anyio.create_task_group() as tasks:
            subscribed = asyncio.Event()
            tasks.start_soon(self._subscribe, subscribed)
            with anyio.move_on_after(_PAUSE):
                await subscribed.wait()
            await self._list()
            ready()
            tasks.start_soon(self._follow_changes)
            await self.lost.wait()
            tasks.cancel_scope.cancel()

    async def refresh(self) -> None:
        """Fetch the lists again if the server has said that they changed. If that fails, the old ones stand."""
        with contextlib.suppress(MCPError, ValidationError, RuntimeError, TimeoutError):
            async with asyncio.timeout(self._definition.startup_timeout):
                await self._list()

    async def resources(self) -> list[types.Resource | types.ResourceTemplate]:
        client = self.client
        fixed = await _pages(client.list_resources, lambda page: page.resources)
        return [*fixed, *await _pages(client.list_resource_templates, lambda page: page.resource_templates)]

    def is_lost(self, error: Exception) -> bool:
        return self.lost.is_set() or isinstance(error, ConnectionClosedError | SessionNotFoundError)

    def was_turned_away(self, error: Exception) -> bool:
        """The server has forgotten the session, so it did not act on the request."""
        return isinstance(error, SessionNotFoundError)

    def explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        cause = error.__cause__ if isinstance(error, ConnectionClosedError) and error.__cause__ else error
        if isinstance(cause, httpx2.RequestError):
            host = urlsplit(self._definition.url).netloc.rpartition("@")[2]  # the rest may hold a key
            return f"{host} could not be reached: {str(cause).rstrip('.') or type(cause).__name__}."
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            return f"Its answer is not valid MCP ({'.'.join(map(str, fault['loc']))}: {fault['msg']})."
        said = str(error)[:2000].rstrip(".") or type(error).__name__
        return f"{said}.{self._refusal}"

    async def _list(self) -> None:
        async with self._listing:
            if not self._stale.is_set():
                return
            self._stale.clear()
            client, has = self.client, self.client.server_capabilities
            tools = await _pages(client.list_tools, lambda page: page.tools) if has.tools else []
            prompts = await _pages(client.list_prompts, lambda page: page.prompts) if has.prompts else []
            self._on_list(Catalogue(tools, prompts, has.resources is not None, client.instructions or ""))

    async def _hear(self, message: object) -> None:
        if isinstance(message, _CHANGES):
            self._stale.set()

    async def _subscribe(self, subscribed: asyncio.Event) -> None:
        """Since the protocol of 2026-07-28, changes are announced only to those who ask."""
        has = self.client.server_capabilities
        tools, prompts = (bool(kind and kind.list_changed) for kind in (has.tools, has.prompts))
        with contextlib.suppress(ListenNotSupportedError, MCPError, ValidationError):
            while tools or prompts:
                with contextlib.suppress(SubscriptionLost):
                    async with self.client.listen(tools_list_changed=tools, prompts_list_changed=prompts) as changes:
                        subscribed.set()
                        async for _ in changes:
                            self._stale.set()
                        break
                await asyncio.sleep(5 * _PAUSE)
                self._stale.set()
        subscribed.set()

    async def _follow_changes(self) -> None:
        while await self._stale.wait():
            await self.refresh()
            await asyncio.sleep(_PAUSE)

    @contextlib.asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                status = response.status_code
                advice = ' Give its credentials in "headers".' if status in (401, 403) else ""
                self._refusal = f" The HTTP status was {status}.{advice}" if status >= 400 else ""

        url = self._definition.url
        http = await asyncio.to_thread(  # it reads certificates
            httpx2.AsyncClient,
            headers=self._definition.headers,
            timeout=httpx2.Timeout(self._definition.startup_timeout, read=None),
            mounts={f"all://{host}": None} if (host := _loopback_host(url)) else None,
            event_hooks={"response": [note]},
        )
        options: dict[str, Any] = {"max_sse_event_size": MAX_MESSAGE, "keep_open_on_network_error": True}
        async with http, streamable_http_client(url, http_client=http, **options) as streams:
            yield streams

    @contextlib.asynccontextmanager
    async def _pipes(self, process: ServerProcess) -> AsyncIterator[Any]:
        """The SDK's own stdio transport leaves a server's children running if the server itself exits in time."""
        to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()

        async def read() -> None:
            with to_client, contextlib.suppress(anyio.BrokenResourceError):
                async for line in _lines(process.output):
                    if message := _parse(line):
                        await to_client.send(SessionMessage(message))
                self.lost.set()

        async def write() -> None:
            async for each in from_client:
                data = each.message.model_dump(by_alias=True, exclude_unset=True)
                process.write(json.dumps(data).encode() + b"\n")

        with incoming, outgoing, from_client:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(read)
                tasks.start_soon(write)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()


async def _lines(output: asyncio.StreamReader) -> AsyncIterator[bytes]:
    """In pieces, with a pause after each, so that a flood of lines leaves the event loop free."""
    start = bytearray()
    while chunk := await output.read(2**14):
        first, *others = chunk.split(b"\n")
        start += first
        if len(start) > MAX_MESSAGE:
            raise ToolError(f"It sent a message of over {MAX_MESSAGE >> 20} MB.")
        if others:
            for line in (bytes(start), *others[:-1]):
                if b'"jsonrpc"' in line:
                    yield line
            start = bytearray(others[-1])
        await asyncio.sleep(0)


def _parse(line: bytes) -> types.JSONRPCMessage | None:
    """A message may follow a BOM, or a log entry that lacks its line end."""
    with contextlib.suppress(ValueError, RecursionError):
        data = json.loads(line[max(line.find(b"{"), 0) :].decode(errors="replace"))
        return types.jsonrpc_message_adapter.validate_python(data, by_name=False)
    return None


async def _pages(fetch: Callable[..., Awaitable[Any]], items: Callable[[Any], list[T]]) -> list[T]:
    found: list[T] = []
    cursors: list[str | None] = [None]
    while len(cursors) <= _MAX_PAGES:
        try:
            page = await fetch(cursor=cursors[-1])
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND:  # many servers announce more than they have
                break
            raise
        found += items(page)
        if page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    return found


def _loopback_host(url: str) -> str:
    """To a proxy elsewhere, "localhost" is another machine."""
    host = urlsplit(url).hostname or ""
    with contextlib.suppress(ValueError):
        if ipaddress.ip_address(host).is_loopback:
            return f"[{host}]" if ":" in host else host
    return host if host == "localhost" else ""
