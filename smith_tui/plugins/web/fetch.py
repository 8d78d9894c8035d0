"""The fetch tool. Each host on the way to a page is a call of its own at the gate."""

import time
from dataclasses import dataclass

import httpx
from pydantic import Field

from smith_tui.api import Answer, Arguments, ExternalCall, FileView, Image, Progress, Tool, ToolError, counted, tool
from smith_tui.plugins.web.addresses import address, host_of
from smith_tui.plugins.web.download import Download, download
from smith_tui.plugins.web.reading import readable

_ACCEPT = {"accept": "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5"}
_MAX_REDIRECTS = 10
_PART_BYTES = 48 * 1024
_KEPT_PAGES, _KEPT_SECONDS = 4, 15 * 60
_DESCRIPTION = "Fetch an http(s) address. A page comes back as Markdown; a long one in parts, continued with offset."


class FetchArguments(Arguments):
    url: str
    offset: int = Field(0, description="First character, from 0")


class ClaudeFetchArguments(FetchArguments):
    prompt: str = Field("", description="What you are looking for. The user sees it; you get the page itself")


@dataclass(frozen=True)
class _Page:
    route: tuple[httpx.URL, ...]
    """The address asked for, and each that it redirected to."""
    text: str
    at: float


class Fetcher:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._long_pages: dict[httpx.URL, _Page] = {}

    def tools(self) -> tuple[Tool, Tool]:
        @tool("fetch", _DESCRIPTION, parallel=True)
        async def plain(arguments: FetchArguments, files: FileView) -> ExternalCall:
            return self._plan(arguments, "")

        @tool("WebFetch", _DESCRIPTION, parallel=True)
        async def claude(arguments: ClaudeFetchArguments, files: FileView) -> ExternalCall:
            return self._plan(arguments, arguments.prompt)

        return plain, claude

    def _plan(self, arguments: FetchArguments, purpose: str) -> ExternalCall:
        url, offset = _fetchable(arguments.url), max(arguments.offset, 0)
        for page in self._long_pages.values() if offset else ():
            if url in (page.route[0], page.route[-1]) and time.monotonic() - page.at < _KEPT_SECONDS:
                return _from_memory(page, offset)
        return self._call((url,), offset, f"For: {purpose}" if purpose else "")

    def _call(self, route: tuple[httpx.URL, ...], offset: int, note: str) -> ExternalCall:
        async def run(progress: Progress) -> Answer | ExternalCall:
            way = route
            while (got := await download(way[-1], _ACCEPT, self._timeout)).location:
                if len(way) > _MAX_REDIRECTS:
                    raise ToolError(f"{way[0]} redirects more than {_MAX_REDIRECTS} times.")
                try:
                    target = _fetchable(got.location)
                except ToolError as error:
                    raise ToolError(f"{way[-1]} redirects to an address that is not followed. {error}") from None
                if host_of(target) not in map(host_of, way):
                    return self._call((*way, target), offset, f"Redirected from {way[-1]}")
                way = (*way, target)
            return await self._answer(way, got, offset)

        return ExternalCall("fetch", run, host_of(route[-1]), f"GET {route[-1]}\n{note}".strip())

    async def _answer(self, route: tuple[httpx.URL, ...], got: Download, offset: int) -> Answer:
        url = route[-1]
        if got.status >= 300:
            try:
                said = await readable(got, str(url), self._timeout) if got.body else ""
            except ToolError:
                said = ""
            text = f"{url} answered {got.status_line}.\n\n{said[:2000] if isinstance(said, str) else ''}"
            return Answer(text.strip(), got.status_line, is_error=True)
        content = await readable(got, str(url), self._timeout)
        if isinstance(content, Image):
            return Answer(f"{url} is the attached picture.", "image", (content,))
        page = _Page(route, content, time.monotonic())
        self._long_pages.pop(route[0], None)
        if len(content.encode()) > _PART_BYTES:
            self._long_pages = dict([*self._long_pages.items(), (route[0], page)][-_KEPT_PAGES:])
        return _part(page, offset)


def _fetchable(text: str) -> httpx.URL:
    url = address(text)
    if url.userinfo:
        raise ToolError("An address with a user name or password in it is not fetched.")
    return url


def _from_memory(page: _Page, offset: int) -> ExternalCall:
    async def run(progress: Progress) -> Answer:
        return _part(page, offset)

    return ExternalCall("fetch", run, host_of(page.route[-1]), ask=False)


def _part(page: _Page, offset: int) -> Answer:
    total = len(page.text)
    if offset and offset >= total:
        raise ToolError(f"The offset {offset} is past the end: the page has {counted(total, 'character')}.")
    text = page.text[offset : offset + _PART_BYTES].encode()[:_PART_BYTES].decode(errors="ignore")
    if offset + len(text) < total and (line_end := text.rfind("\n", len(text) // 2)) > 0:
        text = text[: line_end + 1]
    end = offset + len(text)
    parts = [
        f"[Redirected to {page.route[-1]}]" if len(page.route) > 1 else "",
        text.rstrip("\n") if text.strip() else "[The page has no text. It may need JavaScript, which is not run.]",
        f"[Characters {offset} to {end} of {total}. Continue with offset={end}.]" if end < total else "",
    ]
    size = counted(total, "character")
    return Answer("\n\n".join(filter(None, parts)), size if len(text) == total else f"{len(text):,} of {size}")
