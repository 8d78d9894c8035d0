"""Read an overlay's upper layer as changes to the folder under it."""

import os
import stat
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from smith_tui.api import Answer, ChangeSet, FileChange, FileState, Rehearsal, ToolError
from smith_tui.plugins._confinement.repository import is_changed, is_opaque

MAX_FILE_BYTES = 32 * 2**20
MAX_BYTES = 256 * 2**20
MAX_FILES = 5000
_SECOND = 10**9
_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache")
_MAY_RETURN = "Its folder changed during the rehearsal. If you deleted this file then, this brings it back."


class _TooMuch(Exception):
    pass


class _LeftOut(Exception):
    """Names the kind of thing that cannot be included."""


def read_upper(upper: Path, folder: Path, started: int, answer: Answer, stand_ins: tuple[Path, ...] = ()) -> Rehearsal:
    """`started` is in nanoseconds. Raises `ToolError` if a file that would change has changed since. Blocking."""
    reader = _Reader(folder, started, stand_ins)
    try:
        reader.merge(upper, folder, over_folder=True, opaque=False)
    except (_TooMuch, RecursionError):
        too_much = (
            f"No change is included: a rehearsal holds at most {MAX_FILES:,} files and {MAX_BYTES // 2**20} MB. "
            "To keep the changes, run the command for real."
        )
        return Rehearsal(answer, ChangeSet(()), (too_much,), changes_git=reader.changes_git)
    if reader.overtaken:
        raise ToolError(
            f"{_listed(reader.overtaken, folder)} changed on disk during the rehearsal, so nothing landed. "
            "Run it again."
        )
    warnings = [f"Not included ({kind}): {_listed(paths, folder)}." for kind, paths in reader.left_out.items()]
    changes = ChangeSet(_with_moves(reader.changes))
    return Rehearsal(answer, changes, tuple(warnings), tuple(reader.removed_folders), reader.changes_git)


class _Reader:
    def __init__(self, folder: Path, started: int, stand_ins: tuple[Path, ...]) -> None:
        self.changes: list[FileChange] = []
        self.removed_folders: list[Path] = []
        self.left_out: dict[str, list[Path]] = defaultdict(list)
        self.overtaken: list[Path] = []
        self.changes_git = False
        self._folder, self._started, self._stand_ins = folder, started, stand_ins
        self._bytes = 0

    def merge(self, upper: Path, path: Path, over_folder: bool, opaque: bool) -> None:
        """An `opaque` folder was removed and made again, so what it does not hold has gone."""
        opaque = opaque or is_opaque(upper)
        names = set(os.listdir(upper))
        for name in sorted(names):
            self._entry(upper / name, path / name, _status(path / name) if over_folder else None, opaque)
        if opaque and over_folder:
            for name in self._names_in(path):
                if name not in names:
                    self._remove(path / name)

    def _entry(self, upper: Path, path: Path, old: os.stat_result | None, opaque: bool) -> None:
        new = upper.lstat()
        was_folder = bool(old and stat.S_ISDIR(old.st_mode))
        if path.name == ".git":
            self.changes_git = self.changes_git or opaque or is_changed(upper, path)
        elif path.name == ".smith":
            if self._holds_a_file(upper):
                self.left_out[f"changes in {path.name}"].append(path)
        elif stat.S_ISCHR(new.st_mode) and new.st_rdev == 0:  # the overlay's mark for a deletion
            if old:
                self._remove(path)
        elif not stat.S_ISDIR(new.st_mode):
            if was_folder:
                self._remove(path)
            self._change(path, bool(old) and not was_folder, upper)
        elif path.name in _CACHES:
            self.left_out["caches"].append(path)
        elif path not in self._stand_ins:
            if old and not was_folder:
                self._change(path, True, None)
            elif old and old.st_mode != new.st_mode:
                self.left_out["modes of folders"].append(path)
            upper.chmod(0o700)
            if not was_folder and not os.listdir(upper):
                self.left_out["empty folders"].append(path)
            self.merge(upper, path, was_folder, opaque)

    def _remove(self, path: Path) -> None:
        found, folders, pending = len(self.changes), [], [path]
        while pending:
            each = pending.pop()
            if each.name == ".git":
                self.changes_git = True
            elif each.name == ".smith":
                self.left_out[f"changes in {each.name}"].append(each)
            elif (status := _status(each)) and stat.S_ISDIR(status.st_mode):
                folders.append(each)
                pending += [each / name for name in reversed(self._names_in(each))]
            else:
                self._change(each, True, None)
        if len(self.changes) > found:
            self.removed_folders += folders
        elif len(folders) and not any(files for _, _, files in os.walk(path)):
            self.left_out["removal of empty folders"].append(path)

    def _change(self, path: Path, existed: bool, upper: Path | None) -> None:
        try:
            before = _state(path) if existed else None
            after = _state(upper, ours=True) if upper else None
        except _LeftOut as kind:
            self.left_out[str(kind)].append(path)
            return
        if before == after:
            return
        # The command read the project as it was then, and `before` is the project as it is now.
        if before and (self._is_newer(_status(path)) or self._has_moved(path.parent)):
            self.overtaken.append(path)
        may_return = before is None and self._is_newer(_status(path.parent))
        self.changes.append(FileChange(path, before, after, note=_MAY_RETURN if may_return else ""))
        self._bytes += sum(len(state.data) for state in (before, after) if state)
        if len(self.changes) > MAX_FILES or self._bytes > MAX_BYTES:
            raise _TooMuch

    def _is_newer(self, status: os.stat_result | None) -> bool:
        """By ctime, which no program can set back."""
        if status is None:
            return False
        slack = 0 if status.st_ctime_ns % _SECOND else 2 * _SECOND  # some file systems keep whole seconds
        return self._started - slack <= status.st_ctime_ns <= time.time_ns() + 60 * _SECOND

    def _has_moved(self, folder: Path) -> bool:
        """Moving a folder in leaves its files' times alone. It sets its own ctime, and not its mtime."""
        if folder == self._folder:
            return False
        status = _status(folder)
        moved = status and self._is_newer(status) and status.st_mtime_ns != status.st_ctime_ns
        return bool(moved) or self._has_moved(folder.parent)

    def _names_in(self, folder: Path) -> list[str]:
        try:
            return sorted(os.listdir(folder))
        except OSError:
            self.left_out["unreadable"].append(folder)
            return []

    @staticmethod
    def _holds_a_file(upper: Path) -> bool:
        return not stat.S_ISDIR(upper.lstat().st_mode) or any(files for _, _, files in os.walk(upper))


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except OSError:
        return None


def _state(path: Path, ours: bool = False) -> FileState | None:
    try:
        status = path.lstat()
        mode = stat.S_IMODE(status.st_mode)
        if stat.S_ISLNK(status.st_mode):
            return FileState(os.readlink(os.fsencode(path)), mode, is_link=True)
        if not stat.S_ISREG(status.st_mode):
            raise _LeftOut("pipes, sockets and devices")
        if status.st_size > MAX_FILE_BYTES:
            raise _LeftOut(f"files over {MAX_FILE_BYTES // 2**20} MB")
        if ours and not mode & stat.S_IRUSR:
            path.chmod(mode | stat.S_IRUSR)
        return FileState(path.read_bytes(), mode)
    except FileNotFoundError:
        return None
    except OSError:
        raise _LeftOut("unreadable") from None


def _with_moves(changes: list[FileChange]) -> tuple[FileChange, ...]:
    """An overlay keeps a rename as a deletion and a new file. Pair them by content, then by name."""
    deleted: dict[tuple[bytes, bool], dict[Path, None]] = defaultdict(dict)
    for change in changes:
        if change.before and not change.after:
            deleted[change.before.data, change.before.is_link][change.path] = None

    def paired(change: FileChange) -> FileChange:
        if change.before or not change.after or not (sources := deleted.get((change.after.data, change.after.is_link))):
            return change
        source = next((path for path in sources if path.name == change.path.name), None)
        if not (source := source or (next(iter(sources)) if change.after.data else None)):
            return change
        del sources[source]
        return replace(change, moved_from=source, note="")

    return tuple(map(paired, changes))


def _listed(paths: list[Path], folder: Path) -> str:
    more = f" and {len(paths) - 3:,} more" if len(paths) > 3 else ""
    return ", ".join(str(path.relative_to(folder)) for path in paths[:3]) + more
