"""Find the files that deny rules keep from the model, reading only the folders that changed since the last time."""

import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from smith_tui.api import ToolError
from smith_tui.plugins._confinement.policy import real

MAX_HIDDEN = 1000
MAX_FOLDERS = 100_000
_NOT_SEARCHED = frozenset({".git", "node_modules", ".venv"})
_SETTLED = 2 * 10**9
"""Nanoseconds after which a further change to a folder is sure to give it another time stamp."""


class Rules(Protocol):
    """What confinement needs of `Smith`."""

    @property
    def folder(self) -> Path: ...
    @property
    def own_folders(self) -> tuple[Path, ...]: ...
    @property
    def denied_places(self) -> Mapping[Path, float]: ...
    def is_denied(self, path: Path) -> bool: ...


@dataclass(frozen=True, slots=True)
class _Listing:
    stamp: tuple[int, int] | None
    denied: list[str]
    folders: list[str]


class Hidden:
    def __init__(self, smith: Rules) -> None:
        self._smith = smith
        self._listings: dict[str, _Listing] = {}

    def find(self, folder: Path) -> list[Path]:
        """Real paths, none inside another. `folder` is the project or a copy of it. Blocking."""
        project = self._smith.folder
        found: set[Path] = set()
        for place, depth in self._smith.denied_places.items():
            found.update(map(real, self._search(place, place, depth)))
            if folder != project and place.is_relative_to(project):
                found.update(map(real, self._search(folder / place.relative_to(project), place, depth)))
        hidden = sorted(path for path in found if os.path.exists(path) and found.isdisjoint(path.parents))
        if len(hidden) > MAX_HIDDEN:
            raise ToolError(
                f"Deny rules cover {len(hidden):,} files, and the sandbox can hide {MAX_HIDDEN:,}. "
                "Deny their folders instead."
            )
        return hidden

    def _search(self, top: Path, judged_as: Path, depth: float) -> Iterator[str]:
        if self._smith.is_denied(judged_as):
            yield str(top)
            return
        level, searched = [str(top)], 0
        while level and depth > 0:
            if (searched := searched + len(level)) > MAX_FOLDERS:
                raise ToolError(
                    f"A deny rule reaches over {MAX_FOLDERS:,} folders under {top}, too many for the sandbox to "
                    "search. Give the rule a narrower folder."
                )
            listings = [self._list(folder, f"{judged_as}{folder.removeprefix(str(top))}") for folder in level]
            yield from (path for listing in listings for path in listing.denied)
            level, depth = [folder for listing in listings for folder in listing.folders], depth - 1

    def _list(self, folder: str, judged_as: str) -> _Listing:
        try:
            status = os.stat(folder)
            stamp = status.st_ino, status.st_ctime_ns
            if (known := self._listings.get(folder)) and known.stamp == stamp:
                return known
            listing = _Listing(stamp if time.time_ns() - status.st_ctime_ns > _SETTLED else None, [], [])
            with os.scandir(folder) as entries:
                for entry in entries:
                    if self._smith.is_denied(Path(judged_as, entry.name)):
                        listing.denied.append(entry.path)
                    elif entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_SEARCHED:
                        listing.folders.append(entry.path)
        except OSError:
            return _Listing(None, [], [])
        self._listings[folder] = listing
        return listing
