"""codebase_search: finding code by what it means."""

import asyncio
import importlib
import importlib.util
import shlex
import sys
from typing import TYPE_CHECKING

from pydantic import Field

from smith_tui.api import Answer, Arguments, ExternalCall, FileView, Progress, Smith, SmithError, ToolError, tool
from smith_tui.plugins.semantic.settings import Settings

if TYPE_CHECKING:
    from smith_tui.plugins.semantic.search import Search

_FOR_ANY, _FOR_LOCAL = ("numpy",), ("onnxruntime", "tokenizers", "huggingface_hub")
_LONGEST_QUERY = 2000


class SearchArguments(Arguments):
    query: str = Field(description="A question or a description, in plain words")
    target_directories: tuple[str, ...] = Field((), description="Only these folders or globs")
    explanation: str = Field("", description="One sentence on why")


def setup(smith: Smith) -> None:
    settings = Settings.of(smith)
    needed = _FOR_ANY if settings.base_url else _FOR_ANY + _FOR_LOCAL
    if missing := [name for name in needed if not importlib.util.find_spec(name)]:
        raise SmithError(
            f"It needs {', '.join(missing)}. Install the extra: "
            f"{shlex.quote(sys.executable)} -m pip install 'smith-tui[semantic]'"
        )
    search: Search | None = None

    async def loaded() -> "Search":
        nonlocal search
        module = await asyncio.to_thread(importlib.import_module, f"{__name__}.search")
        search = search or module.Search(smith, settings)
        return search

    @tool(
        "codebase_search",
        "Find the passages of the project that are nearest in meaning to a query. Use it when you do not know what "
        "the code calls a thing; for an exact name or text, grep is better.",
    )
    async def codebase_search(arguments: SearchArguments, files: FileView) -> ExternalCall:
        if not any(map(str.isalnum, arguments.query)) or len(arguments.query) > _LONGEST_QUERY:
            raise ToolError(f"The query must have words, and at most {_LONGEST_QUERY:,} characters.")

        async def run(progress: Progress) -> Answer:
            return await (await loaded()).answer(files.folder, arguments.query, arguments.target_directories)

        return ExternalCall("codebase_search", run, arguments.query, ask=False)

    async def index(words: str) -> None:
        if words.strip() not in ("", "download"):
            raise SmithError("Use /index, or /index download to fetch the embedding model without being asked.")
        smith.notify(await (await loaded()).prepare(may_download=bool(words.strip())))

    smith.add_tool(codebase_search)
    smith.add_command("index", "Bring the index for search by meaning up to date", index)
    smith.on_close(lambda: search.close() if search else None)
