"""Making and removing folders, and changing their modes, around a commit of files."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FolderRecord
from smith_tui.model.events import Landed
from smith_tui.workspace.stale import in_the_way, is_folder
from smith_tui.workspace.writing import missing_folders

NEW_FOLDER_MODE = 0o755


def mode_of(folder: Path | str) -> int | None:
    """None unless it is a folder that is reached without a link."""
    try:
        status = os.lstat(folder)
    except OSError:
        return None
    return stat.S_IMODE(status.st_mode) if stat.S_ISDIR(status.st_mode) and not in_the_way(Path(folder)) else None


def needed_folders(changes: ChangeSet) -> list[FolderRecord]:
    """Those that a commit makes for its new files."""
    missing = {folder for change in changes.changes if not change.before for folder in missing_folders(change.path)}
    return [FolderRecord(str(folder), None, NEW_FOLDER_MODE) for folder in sorted(missing)]


def with_real_folders(landed: Landed) -> Landed:
    """A new folder's mode follows the umask, and one that was to go may have stayed."""
    found = (replace(folder, after=mode_of(folder.path)) for folder in landed.folders)
    return replace(landed, folders=tuple(folder for folder in found if folder.before != folder.after))


@contextmanager
def changing_folders(changes: Sequence[FolderRecord]) -> Iterator[None]:
    """The folders are writable meanwhile, and afterwards as wanted. One that still holds something stays."""
    changes = sorted(changes, key=lambda change: change.path)
    modes: dict[str, int] = {}
    for change in changes:
        with suppress(OSError):
            if (mode := mode_of(change.path)) is not None:
                modes[change.path] = mode
                os.chmod(change.path, mode | stat.S_IRWXU)
    try:
        yield
        for change in changes:
            if change.after is not None and not in_the_way(Path(change.path)):
                modes[change.path] = change.after
                with suppress(OSError):
                    os.makedirs(change.path)
        for change in reversed(changes):
            if change.after is None and not in_the_way(Path(change.path)):
                with suppress(OSError):
                    os.rmdir(change.path)
    finally:
        for path, mode in sorted(modes.items(), reverse=True):
            with suppress(OSError):
                if is_folder(Path(path)):
                    os.chmod(path, mode)
