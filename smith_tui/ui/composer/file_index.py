"""The project's paths, listed when first needed and searched without holding up typing."""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from itertools import chain, islice
from pathlib import Path

from smith_tui.ui.composer.ranking import Ranking

MAX_PATHS = 1_000_000
MAX_SECONDS = 30
FRESH_SECONDS = 3

_OUTSIDE = ("/", "~/", "../", "./")
_MAX_OUTSIDE = 5000
# Python runs one thread at a time, so a thread would delay each step of a key's echo. Short batches with a
# pause between them delay it less.
_BATCH = 1000
_AT_ONCE = 10_000
_PAUSE = 0.001
_ECHO_FIRST = 0.01


class FileIndex:
    """Paths are relative, and a folder's ends in a slash."""

    def __init__(self, folder: Path) -> None:
        self.note = ""
        """Why results may be missing."""
        self._folder = folder
        self._paths: list[str] = []
        self._listing: asyncio.Task[None] | None = None
        self._fresh_until = 0.0

    def refresh(self) -> None:
        """List again if the list is old. Until that is done, the old one answers."""
        if self._listing is None or (self._listing.done() and time.monotonic() > self._fresh_until):
            self._listing = asyncio.create_task(self._list())

    def stop(self) -> None:
        if self._listing:
            self._listing.cancel()

    async def find(self, query: str) -> AsyncIterator[list[str]]:
        """The best paths, and again whenever more of the project is known."""
        await asyncio.sleep(_ECHO_FIRST)
        if query.startswith(_OUTSIDE):
            yield await asyncio.to_thread(self.find_now, query)
            return
        searched = None
        while True:
            if self._paths is not searched:
                searched, ranking = self._paths, Ranking(query)
                for start in range(0, len(searched), _BATCH):
                    ranking.add(searched[start : start + _BATCH])
                    await asyncio.sleep(_PAUSE)
                yield ranking.best()
            elif self._listing and not self._listing.done():
                await asyncio.wait([self._listing], timeout=0.1)
            else:
                return

    def is_quick(self, query: str) -> bool:
        """Whether `find_now` would go unnoticed."""
        return len(self._paths) <= _AT_ONCE or query.startswith(_OUTSIDE)

    def find_now(self, query: str) -> list[str]:
        ranking = Ranking(query)
        ranking.add(self._beside(query) if query.startswith(_OUTSIDE) else self._paths)
        return ranking.best()

    def _beside(self, query: str) -> list[str]:
        """A path that starts outside the project is completed a folder at a time, as in a shell."""
        parent = query[: query.rindex("/") + 1]
        try:
            with os.scandir(self._folder / os.path.expanduser(parent)) as entries:
                paths = [parent + entry.name + "/" * entry.is_dir() for entry in islice(entries, _MAX_OUTSIDE)]
        except (OSError, ValueError):
            return []
        return sorted(paths, key=lambda path: (path.startswith(parent + "."), path))

    async def _list(self) -> None:
        first, started = not self._paths, time.monotonic()
        count = 0
        by_size: defaultdict[tuple[bool, int, int], list[str]] = defaultdict(list)
        if first:
            self.note = "Listing files…"
        paths = _walk(self._folder)
        note = ""
        while batch := await asyncio.to_thread(list, islice(paths, _BATCH // 2)):
            for path in batch:
                by_size[path.startswith("."), path.count("/", 0, -1), len(path)].append(path)
            count += len(batch)
            if count >= MAX_PATHS or time.monotonic() > started + MAX_SECONDS:
                note = f"Only the first {count:,} paths are searched · start with ./ to go folder by folder"
                break
            # Each list is searched anew, so it must have grown by much.
            if first and time.monotonic() > started + 0.2 and count > 3 * len(self._paths):
                self._paths = _in_order(by_size)
        self._paths, self.note = _in_order(by_size), note
        # A large project is listed less often.
        self._fresh_until = time.monotonic() + FRESH_SECONDS + 10 * (time.monotonic() - started)


def _in_order(by_size: dict[tuple[bool, int, int], list[str]]) -> list[str]:
    return list(chain.from_iterable(by_size[size] for size in sorted(by_size)))


def _walk(folder: Path) -> Iterator[str]:
    from smith_tui.workspace.walk import walk  # not needed for the first paint

    yield from (entry.path for entry in walk(folder))
