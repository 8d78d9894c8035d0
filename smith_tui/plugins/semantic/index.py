"""Keeping the index in step with the project, and searching it."""

import asyncio
import hashlib
import os
import stat
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from smith_tui.api import File, FileState, ToolError
from smith_tui.plugins.semantic.chunks import MAX_FILE_BYTES, chunks_of, is_wanted, words
from smith_tui.plugins.semantic.store import Entry, Hit, Store, Vectors

MAX_FILES = 50_000
_GROUP_TEXTS, _GROUP_FILES = 128, 500
"""What is read before it is embedded and saved."""
_CANDIDATES, _HITS_A_FILE = 400, 2

Report = Callable[[float, int], None]
"""Is given the share of the work that is done, and how many files it covers."""


class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """Differs for models whose vectors cannot be compared."""

    @property
    def batch(self) -> int:
        """The most texts for one call."""

    async def embed(self, texts: Sequence[str]) -> Vectors: ...


class _Changed(NamedTuple):
    path: str
    stamp: str
    size: int


class Index:
    def __init__(self, folder: Path, embedder: Embedder) -> None:
        self._embedder = embedder
        self.store = Store(folder, hashlib.sha256(embedder.identity.encode()).hexdigest()[:12])

    async def update(self, project: Path, paths: Sequence[str], report: Report) -> int:
        """Cover these files and no others, and give their number. What is done before a cancellation is kept."""
        changed, gone, count = await asyncio.to_thread(self._compare, project, paths)
        total, done, position = sum(file.size for file in changed) or 1, 0, 0
        while position < len(changed):
            report(done / total, len(changed))
            entries, texts = await asyncio.to_thread(_read_group, project, changed[position : position + _GROUP_FILES])
            size = sum(file.size for file in changed[position : position + len(entries)])
            keys = await asyncio.to_thread(self.store.lacking, texts)
            for start in range(0, len(keys), self._embedder.batch):
                batch = keys[start : start + self._embedder.batch]
                vectors = await self._embed([texts[key] for key in batch])
                await asyncio.to_thread(self.store.add_vectors, batch, vectors)
                report((done + size * (start + len(batch)) / len(keys)) / total, len(changed))
            await asyncio.to_thread(self.store.put, entries)
            done, position = done + size, position + len(entries)
        if changed or gone:
            await asyncio.to_thread(self.store.prune, gone)
        return count

    async def search(self, query: str, is_in_scope: Callable[[str], bool], limit: int) -> list[Hit]:
        """The nearest passages, with few from any one file."""
        vector = (await self._embed([words(query)]))[0]
        shown: Counter[str] = Counter()
        hits = []
        for hit in await asyncio.to_thread(self.store.nearest, vector, is_in_scope, _CANDIDATES):
            shown[hit.path] += 1
            hits.append((shown[hit.path] > _HITS_A_FILE, hit))
        return [hit for _, hit in sorted(hits, key=lambda pair: pair[0])[:limit]]

    async def _embed(self, texts: Sequence[str]) -> Vectors:
        vectors = await self._embedder.embed(texts)
        lengths: Vectors = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors / lengths

    def _compare(self, project: Path, paths: Sequence[str]) -> tuple[list[_Changed], set[str], int]:
        files = []
        for path in paths:
            try:
                path.encode()
                status = os.lstat(project / path)
            except (OSError, UnicodeError):
                continue
            if stat.S_ISREG(status.st_mode) and 0 < status.st_size <= MAX_FILE_BYTES and is_wanted(path):
                stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
                files.append(_Changed(path, stamp, status.st_size))
            if len(files) > MAX_FILES:
                raise ToolError(f"The project has over {MAX_FILES:,} files, too many to index. Search with grep.")
        known = self.store.stamps()
        changed = [file for file in files if known.get(file.path) != file.stamp]
        return changed, known.keys() - {file.path for file in files}, len(files)


def text_of(path: Path) -> str:
    """Empty for a file that is binary, unreadable, or no longer a regular file."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
            data = file.read(MAX_FILE_BYTES) or b""
        return File(path.name, path, FileState(data), seen=False, stale=False).text
    except (OSError, ToolError):
        return ""


def _read_group(project: Path, files: Sequence[_Changed]) -> tuple[list[Entry], dict[bytes, str]]:
    """The first few of the files, and the texts of their passages by key."""
    entries, texts = [], {}
    for file in files:
        chunks = []
        for chunk in chunks_of(file.path, text_of(project / file.path)):
            key = hashlib.sha256(chunk.text.encode()).digest()[:16]
            texts[key] = chunk.text
            chunks.append((chunk.first, chunk.last, key))
        entries.append(Entry(file.path, file.stamp, chunks))
        if len(texts) >= _GROUP_TEXTS:
            break
    return entries, texts
