"""One run's searching: getting a model, showing progress, and wording the results."""

import asyncio
import contextlib
import os
import re
from collections.abc import AsyncIterator, Callable, Sequence
from fnmatch import translate
from functools import cache
from pathlib import Path

from smith_tui.api import Answer, Smith, ToolError, counted
from smith_tui.plugins.semantic import hub
from smith_tui.plugins.semantic.endpoint import Endpoint
from smith_tui.plugins.semantic.index import Embedder, Index, text_of
from smith_tui.plugins.semantic.local import Local
from smith_tui.plugins.semantic.settings import Settings
from smith_tui.plugins.semantic.store import Damaged, Hit

HITS = 10
_BAR, _LINE = 24, 300


class Search:
    def __init__(self, smith: Smith, settings: Settings) -> None:
        self._smith, self._settings = smith, settings
        self._embedder: Embedder | None = None
        self._declined = False
        self._one_at_a_time = asyncio.Lock()

    async def prepare(self, may_download: bool) -> str:
        self._declined = False
        async with self._working(may_download) as index:
            project = self._smith.folder
            count = await self._update(index, self._on_disk(project), await self._smith.project_files(project))
        return f"The index is up to date, with {counted(count, 'file')}."

    async def answer(self, project: Path, query: str, targets: Sequence[str]) -> Answer:
        async with self._working(may_download=False) as index:
            paths = await self._smith.project_files(project)
            is_in_scope = _scope(project, targets)
            if targets and not await asyncio.to_thread(any, map(is_in_scope, paths)):
                raise ToolError(f"No file of the project is in {', '.join(targets)}. Ignored files are not searched.")
            on_disk = self._on_disk(project)
            await self._update(index, on_disk, paths)
            listed = set(paths)  # another Smith, with other rules, may share the index
            try:
                hits = await index.search(query, lambda path: path in listed and is_in_scope(path), HITS)
            except Damaged as damage:
                raise ToolError(f"{damage} Search again to build it anew.") from None
        passages = await asyncio.to_thread(lambda: [_passage(on_disk, hit) for hit in hits])
        return Answer("\n\n".join(passages) or "There is no text to search.", counted(len(hits), "passage"))

    async def close(self) -> None:
        if isinstance(self._embedder, Endpoint):
            await self._embedder.close()

    def _on_disk(self, project: Path) -> Path:
        return self._smith.draft.on_disk(project) if self._smith.draft else project

    @contextlib.asynccontextmanager
    async def _working(self, may_download: bool) -> AsyncIterator[Index]:
        async with self._one_at_a_time:
            try:
                self._embedder = self._embedder or await self._load(may_download)
                yield Index(self._smith.data_folder, self._embedder)
            finally:
                self._smith.set_panel("", ())

    async def _update(self, index: Index, project: Path, paths: Sequence[str]) -> int:
        def report(share: float, files: int) -> None:
            bar = ("█" * int(share * _BAR)).ljust(_BAR, "░")
            self._smith.set_panel("", [f"Indexing {counted(files, 'file')}  {bar} {share:.0%}"])

        try:
            return await index.update(project, paths, report)
        except Damaged as damage:
            self._smith.notify(f"{damage} It is being built anew.")
            return await index.update(project, paths, report)

    async def _load(self, may_download: bool) -> Embedder:
        settings, smith = self._settings, self._smith
        if settings.base_url:
            return await asyncio.to_thread(Endpoint, settings.base_url, settings.model, settings.key_variable)
        files = await asyncio.to_thread(hub.find, settings.model, smith.folder)
        if files is None:
            question = f"Download the embedding model {settings.model} from {hub.host()}?"
            if not (may_download or (not self._declined and await smith.confirm(question))):
                self._declined = True
                raise ToolError(
                    f"Search by meaning needs the model {settings.model}, which has not been downloaded. "
                    "The user can fetch it with /index download."
                )
            smith.set_panel("", [f"Downloading {settings.model}…"])
            await hub.download(settings.model)
            files = await asyncio.to_thread(hub.find, settings.model, smith.folder)
        if files is None:
            raise ToolError(f"{settings.model} was downloaded, but is not in the Hugging Face cache.")
        return await asyncio.to_thread(Local, *files, settings.threads)


def _scope(project: Path, targets: Sequence[str]) -> Callable[[str], bool]:
    """Whether a path is, or is under, one of the targets. Each is a path from the project, or a glob for one."""
    names = [
        os.path.normpath(target.removeprefix(f"{project}/") if target != str(project) else ".") for target in targets
    ]
    if not names or "." in names:
        return lambda path: True
    globs = {each for name in names for each in (name, name.replace("**/", ""))}
    matches = re.compile("|".join(translate(glob + end) for glob in globs for end in ("", "/*"))).match
    return cache(lambda path: bool(matches(path)) or any(f"{path}/".startswith(f"{name}/") for name in names))


def _passage(project: Path, hit: Hit) -> str:
    lines = text_of(project / hit.path).split("\n")[hit.first - 1 : hit.last]
    body = "\n".join(line[:_LINE] + "…" * (len(line) > _LINE) for line in lines)
    return f"{hit.path}:{hit.first}-{hit.last} (similarity {hit.score:.2f})\n{body}"
