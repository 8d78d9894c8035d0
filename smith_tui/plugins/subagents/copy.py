"""A copy of the project for one agent to work in, and what it changed there."""

import asyncio
import contextlib
import os
import shutil
import stat
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from smith_tui.api import FileChange, FileState, Smith, ToolError

MAX_FILES = 100_000
MAX_BYTES = 1000 * 2**20
_ABANDONED = 7 * 24 * 3600
"""Seconds after which a copy that a killed Smith left is removed."""


class Copy:
    """Beside the agent's copy is an untouched one, which tells its changes from what the user did meanwhile."""

    def __init__(self, smith: Smith, project: Path, top: Path) -> None:
        self.folder, self._base = top / "work" / project.name, top / "base"
        self._smith, self._project = smith, project
        self._paths: Sequence[str] = ()
        self.abandoned = threading.Event()

    def fill(self, paths: Sequence[str]) -> None:
        """Blocking."""
        self._paths, room = paths, MAX_BYTES
        self.folder.mkdir(parents=True)
        # Or git would look further up, and might commit to a repository that holds the home folder.
        (self._base.parent / ".git").write_text("gitdir: this copy has no repository\n")
        for path in paths:
            with contextlib.suppress(FileNotFoundError):
                room -= (self._project / path).lstat().st_size
        if len(paths) > MAX_FILES or room < 0:
            raise ToolError(
                f"A copy of the project may have {MAX_FILES:,} files and {MAX_BYTES >> 20} MB, ignored ones aside. "
                "Run the agent without isolation."
            )
        for path in paths:
            if self.abandoned.is_set():
                return
            for source, target in ((self._project, self._base), (self._base, self.folder)):
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(FileNotFoundError, PermissionError):  # then it is not in either copy
                    shutil.copy2(source / path, target / path, follow_symlinks=False)

    async def changes(self) -> tuple[FileChange, ...]:
        """As changes to the project."""
        paths = sorted({*self._paths, *await self._smith.project_files(self.folder)})

        def compare() -> tuple[FileChange, ...]:
            states = ((path, _state(self._base, path), _state(self.folder, path)) for path in paths)
            return tuple(FileChange(self._project / path, old, new) for path, old, new in states if old != new)

        return await asyncio.to_thread(compare)


@contextlib.asynccontextmanager
async def isolated_copy(smith: Smith, project: Path) -> AsyncIterator[Copy]:
    try:
        top = await asyncio.to_thread(_make_room, smith.data_folder / "copies")
    except OSError as error:
        raise ToolError(f"The project could not be copied: {error}") from None
    copy, filling = Copy(smith, project, top), None
    try:
        filling = asyncio.ensure_future(asyncio.to_thread(copy.fill, await smith.project_files(project)))
        await asyncio.shield(filling)
        yield copy
    except OSError as error:
        raise ToolError(f"The copy of the project failed, and nothing was changed: {error}") from None
    finally:
        copy.abandoned.set()
        if filling:
            await asyncio.wait([filling])
        await asyncio.to_thread(shutil.rmtree, top, ignore_errors=True)


def _make_room(copies: Path) -> Path:
    copies.mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in copies.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - _ABANDONED:
                shutil.rmtree(old, ignore_errors=True)
    return Path(tempfile.mkdtemp(dir=copies)).resolve()


def _state(top: Path, name: str) -> FileState | None:
    path = top / name
    if path.parent.resolve() != path.parent:  # a link has taken the place of one of its folders
        return None
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(mode):
        return FileState(os.readlink(os.fsencode(path)), stat.S_IMODE(mode), is_link=True)
    return FileState(path.read_bytes(), stat.S_IMODE(mode)) if stat.S_ISREG(mode) else None
