"""Fetching pages, and searching the web."""

from typing import Literal

from pydantic import Field

from smith_tui.api import Smith
from smith_tui.plugins._table import Table
from smith_tui.plugins.web.fetch import Fetcher
from smith_tui.plugins.web.search import Searcher


class Settings(Table):
    timeout: float = Field(30, gt=0)
    search: Literal["searxng", "brave"] | None = None
    search_url: str = ""


def setup(smith: Smith) -> None:
    settings = Settings.read(smith.settings, "[plugin.web]")
    pairs = [Fetcher(settings.timeout).tools()]
    if settings.search or settings.search_url:
        pairs.append(Searcher(settings.search, settings.search_url, settings.timeout).tools())
    for plain, claude in pairs:
        smith.add_tool(plain)
        smith.add_tool(claude, dialect="claude", replaces=plain.name)
