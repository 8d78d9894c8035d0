"""The search tool, through a SearXNG instance or Brave's API."""

import html
import json
import os
import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from smith_tui.api import (
    Answer,
    Arguments,
    ExternalCall,
    FileView,
    Progress,
    SmithError,
    Tool,
    ToolError,
    counted,
    tool,
)
from smith_tui.plugins.web.addresses import address, host_of
from smith_tui.plugins.web.download import Download, download

_BRAVE = "https://api.search.brave.com/res/v1/web/search"
_BRAVE_KEY = "BRAVE_API_KEY"
_MAX_RESULTS = 10
_MARKUP = re.compile(r"</?(strong|b|em)>")
_DESCRIPTION = "Search the web. Gives titles, addresses and short extracts; fetch an address for the whole page."


class SearchArguments(Arguments):
    query: str
    allowed_domains: list[str] = Field(default_factory=list, description="Only results from these")
    blocked_domains: list[str] = Field(default_factory=list, description="No results from these")


class Searcher:
    def __init__(self, engine: Literal["searxng", "brave"] | None, url: str, timeout: float) -> None:
        if engine is None:
            raise SmithError('[plugin.web]: "search_url" needs search = "searxng" or search = "brave" beside it.')
        if engine == "searxng" and not url:
            raise SmithError('[plugin.web]: search = "searxng" needs "search_url", the address of your instance.')
        try:
            self._url = address(url or _BRAVE)
        except ToolError as error:
            raise SmithError(f'[plugin.web]: "search_url" cannot be used. {error}') from None
        self._is_brave, self._timeout = engine == "brave", timeout
        if not self._is_brave:
            self._url = self._url.copy_with(path=self._url.path.rstrip("/").removesuffix("/search") + "/search")

    def tools(self) -> tuple[Tool, Tool]:
        async def plan(arguments: SearchArguments, files: FileView) -> ExternalCall:
            if not arguments.query.strip():
                raise ToolError("The query is empty.")
            allowed, blocked = (
                [host_of(address(each.strip().removeprefix("*."))) for each in domains]
                for domains in (arguments.allowed_domains, arguments.blocked_domains)
            )
            sites = " OR ".join(f"site:{domain}" for domain in allowed)
            query = " ".join(filter(None, [arguments.query.strip(), sites, *(f"-site:{each}" for each in blocked)]))
            headers = self._headers()

            async def run(progress: Progress) -> Answer:
                options = {"q": query, "count": "20"} if self._is_brave else {"q": query, "format": "json"}
                got = await download(self._url.copy_merge_params(options), headers, self._timeout)
                return _answer(self._results(got), allowed, blocked)

            return ExternalCall("web_search", run, host_of(self._url), query)

        return tool("web_search", _DESCRIPTION, parallel=True)(plan), tool("WebSearch", _DESCRIPTION, parallel=True)(
            plan
        )

    def _headers(self) -> dict[str, str]:
        if not self._is_brave:
            return {"accept": "application/json"}
        key = os.environ.get(_BRAVE_KEY, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ToolError(f"Searching with Brave needs a key. The user must set {_BRAVE_KEY} to one.")
        return {"accept": "application/json", "x-subscription-token": key}

    def _results(self, got: Download) -> list[Any]:
        host = host_of(self._url)
        if got.status != 200:
            advice = 'Check "search_url" in [plugin.web].'
            if got.status == 429 or got.status >= 500:
                advice = "Try again later."
            elif self._is_brave and got.status in (401, 403, 422):
                advice = f"Check the key in {_BRAVE_KEY}, and that the query is short."
            elif got.status == 403:
                advice = "The instance's settings.yml must list json under search.formats."
            raise ToolError(f"{host} answered {got.status_line}. {advice}")
        try:
            data = json.loads(got.body)
            results = (data.get("web") or {"results": []})["results"] if self._is_brave else data["results"]
            if not results and (down := data.get("unresponsive_engines")):
                names = ", ".join(str(each[0]) for each in down)
                raise ToolError(f"There are no results, and these engines of {host} did not answer: {names}.")
            return list(results)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ToolError(f'{host} did not answer with search results. Check "search_url" in [plugin.web].') from None


def _answer(results: list[Any], allowed: Sequence[str], blocked: Sequence[str]) -> Answer:
    """Not every engine heeds `site:`, so the domains are checked here too."""
    entries: dict[str, str] = {}
    for result in results[:200]:
        try:
            url = str(result["url"])
            host = host_of(address(url))
        except (ToolError, LookupError, TypeError):
            continue
        if (not allowed or _is_within(host, allowed)) and not _is_within(host, blocked):
            extract = result.get("content") or result.get("description")
            entries.setdefault(url, "\n".join(filter(None, [_plain(result.get("title")), url, _plain(extract)])))
    shown = list(entries.values())[:_MAX_RESULTS]
    return Answer("\n\n".join(shown) or "No results.", counted(len(shown), "result"))


def _is_within(host: str, domains: Sequence[str]) -> bool:
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


def _plain(text: object) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", str(text or "")[:2000])).split())[:500]
