"""The note that a commit leaves while it runs, so that a later start can roll it back.

A journal is one line of JSON followed by the bytes of every state that the line lists, in order.
Its writer holds a lock on it, which the system releases however the process ends.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from smith_tui.model.changes import FileChange, FileState
from smith_tui.model.errors import SmithError
from smith_tui.model.frozen import frozen

VERSION = 1


@frozen
class Journal:
    name: str
    """Also part of the name of each temporary file."""
    changes: tuple[FileChange, ...]
    new_folders: tuple[Path, ...]


@contextmanager
def journalled(journal: Journal, journals: Path) -> Iterator[Path]:
    """Hold the journal on disk, locked. The caller removes it once the files are in a known state."""
    journals.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = journals / f"{journal.name}.journal"
    with open(_create_locked(path), "wb", buffering=0) as lock:
        try:
            with open(lock.fileno(), "wb", closefd=False) as file:
                _write(journal, file)
            os.fsync(lock.fileno())
        except BaseException:
            path.unlink()
            raise
        yield path


@contextmanager
def abandoned(path: Path) -> Iterator[Journal | None]:
    """Hold a journal whose writer has died. None if the writer lives, or died before it touched any file."""
    with path.open("r+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield None
            return
        journal = _read(path, file) if os.fstat(file.fileno()).st_nlink else None
        yield journal
        path.unlink(missing_ok=True)


def _create_locked(path: Path) -> int:
    while True:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.fstat(descriptor).st_nlink:
            return descriptor
        os.close(descriptor)  # Another instance took it for abandoned in the instant before the lock.


def _write(journal: Journal, file: BinaryIO) -> None:
    def describe(state: FileState | None) -> dict[str, int] | None:
        return {"size": len(state.data), "mode": state.mode, "is_link": state.is_link} if state else None

    header = {
        "version": VERSION,
        "changes": [
            {"path": str(change.path), "before": describe(change.before), "after": describe(change.after)}
            for change in journal.changes
        ],
        "new_folders": [str(folder) for folder in journal.new_folders],
    }
    file.write(json.dumps(header).encode() + b"\n")
    file.writelines(state.data for change in journal.changes for state in (change.before, change.after) if state)


def _read(path: Path, file: BinaryIO) -> Journal | None:
    def state(described: dict[str, Any] | None) -> FileState | None:
        if described is None:
            return None
        data = file.read(described["size"])
        if len(data) < described["size"]:
            raise EOFError
        return FileState(data, described["mode"], described["is_link"])

    try:
        header = json.loads(file.readline())
        if header["version"] != VERSION:
            raise SmithError("Another version of Smith wrote it. Start that version once, or delete the journal.")
        changes = [
            FileChange(Path(one["path"]), state(one["before"]), state(one["after"])) for one in header["changes"]
        ]
        return Journal(path.stem, tuple(changes), tuple(map(Path, header["new_folders"])))
    except (ValueError, EOFError, KeyError, TypeError):
        return None
