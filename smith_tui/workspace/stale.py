"""Whether the disk still is as a change set expects it."""

import os
import stat
from collections.abc import Collection
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FileState
from smith_tui.model.errors import ToolError
from smith_tui.workspace.disk import open_regular, state_of


def stale_paths(changes: ChangeSet) -> tuple[Path, ...]:
    """The paths whose `before` is not what the disk holds, or where something is in the way."""
    leaving = {change.path for change in changes.changes if change.before and not change.after}
    return tuple(change.path for change in changes.changes if not holds(change.path, change.before, leaving))


def holds(path: Path, state: FileState | None, leaving: Collection[Path] = ()) -> bool:
    """Whether `state` is at `path`. What is `leaving` may stand where a new file or its folder will be."""
    if blocker := in_the_way(path):
        return state is None and blocker in leaving
    if is_folder(path):
        return state is None and _holds_only(path, leaving)
    try:
        if state and not state.is_link and not os.path.islink(path):
            return _is_file(path, state)
        return same(state_of(path, max_bytes=0), state)
    except (ToolError, OSError):
        return False


def _is_file(path: Path, state: FileState) -> bool:
    """Compared piece by piece, so that a large file is not in memory twice."""
    with open_regular(path) as file:
        at = 0
        while (piece := file.read(2**18)) and state.data.startswith(piece, at):
            at += len(piece)
        return not piece and at == len(state.data) and stat.S_IMODE(os.fstat(file.fileno()).st_mode) == state.mode


def same(one: FileState | None, other: FileState | None) -> bool:
    if one and other and one.is_link and other.is_link:
        return one.data == other.data  # A link's own mode depends on the system and means nothing.
    return one == other


def in_the_way(path: Path) -> Path | None:
    """The file or link that stands where one of the folders above `path` should be."""
    parent = os.path.dirname(path)
    if os.path.isdir(parent) and os.path.realpath(parent) == parent:
        return None
    first = next((folder for folder in reversed(path.parents) if not is_folder(folder)), None)
    return first if first and os.path.lexists(first) else None


def is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _holds_only(folder: Path, leaving: Collection[Path]) -> bool:
    try:
        return all(_holds_only(path, leaving) if is_folder(path) else path in leaving for path in folder.iterdir())
    except OSError:
        return False
