"""Write a change set into a draft. Nothing asks first, so no link may lead a write anywhere else."""

import os
import stat
from contextlib import ExitStack, suppress
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.model.errors import ToolError
from smith_tui.workspace.commit import CommitError, Stale
from smith_tui.workspace.disk import state_of
from smith_tui.workspace.mounts import Mount, Mounts
from smith_tui.workspace.stale import same

_FOLDER = os.O_RDONLY | os.O_DIRECTORY


def write_draft(changes: ChangeSet, mounts: Mounts) -> None:
    """Every new content is on the disk before any file is replaced, so a full disk changes nothing.

    A command of the draft may put a link in a folder's place at any moment, so folders are held open, not named.
    """
    leaving = {change.path for change in changes.changes if not change.after}
    if stale := tuple(change.path for change in changes.changes if not _is_fresh(change, mounts, leaving)):
        raise Stale(stale)
    real = [change for change in changes.changes if not same(change.before, change.after)]
    for change in real:
        before, after = change.before, change.after
        if before and after and not before.is_link and before.data != after.data and not before.mode & 0o222:
            raise CommitError(f"{change.path} is read-only, so nothing was written. Make it writable first.")
    with ExitStack() as held:
        tops: dict[Mount, int] = {}

        def top_of(path: Path) -> tuple[int, tuple[str, ...]]:
            if not (mount := mounts.covering(path)) or path == mount.path:
                raise CommitError(f"{path} is not a file of the draft, so nothing was written.")
            if mount not in tops:
                tops[mount] = os.open(mount.on_disk, _FOLDER)
                held.callback(os.close, tops[mount])
            return tops[mount], path.relative_to(mount.path).parts

        staged: dict[Path, str] = {}
        try:
            for change in real:
                top, _ = top_of(change.path)
                if change.after:
                    staged[change.path] = f".smith-{os.urandom(6).hex()}.tmp"
                    held.callback(_remove, staged[change.path], top)
                    _create(staged[change.path], top, change.after)
            for change in sorted(real, key=lambda change: change.after is not None):
                _put(*top_of(change.path), staged.get(change.path))
        except OSError as error:
            raise CommitError(f"Cannot write {change.path} in the draft: {error.strerror}.") from None


def _is_fresh(change: FileChange, mounts: Mounts, leaving: set[Path]) -> bool:
    if leaving.intersection(change.path.parents):
        return change.before is None
    if mounts.real(change.path.parent) != change.path.parent:
        return False
    on_disk = mounts.on_disk(change.path)
    try:
        return same(state_of(on_disk, len(change.before.data) if change.before else 0), change.before)
    except ToolError:
        return change.before is None and any(change.path in path.parents for path in leaving)


def _create(name: str, folder: int, state: FileState) -> None:
    if state.is_link:
        os.symlink(state.data, name, dir_fd=folder)
        return
    with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
        file.write(state.data)
        file.flush()
        os.fchmod(file.fileno(), state.mode)
        os.fsync(file.fileno())


def _put(top: int, names: tuple[str, ...], staged: str | None) -> None:
    """Move a staged file to its place under `top` or, without one, delete what is there."""
    *folders, name = names
    with ExitStack() as held:
        folder = top
        for each in folders:
            if staged:
                with suppress(FileExistsError):
                    os.mkdir(each, dir_fd=folder)
            folder = os.open(each, _FOLDER | os.O_NOFOLLOW, dir_fd=folder)
            held.callback(os.close, folder)
        if not staged:
            os.unlink(name, dir_fd=folder)
            return
        with suppress(FileNotFoundError):
            if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
                os.rmdir(name, dir_fd=folder)
        os.replace(staged, name, src_dir_fd=top, dst_dir_fd=folder)


def _remove(name: str, folder: int) -> None:
    with suppress(OSError):
        os.unlink(name, dir_fd=folder)
