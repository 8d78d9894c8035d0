"""Facts about how a file came to be, which undo needs and a record has no place for."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from smith_tui.model.changes import FileRecord
from smith_tui.workspace.history.store import Store


def made(record: FileRecord, folder: Path) -> str:
    """The note that this folder was made along with the file."""
    return f"made\0{folder}\0{_identity(record)}"


def brought(record: FileRecord) -> str:
    """The note that the file is older than the command that put it here."""
    return f"brought\0{_identity(record)}"


def shared(record: FileRecord) -> str | None:
    """The note that the change reached all the names that the file has now. None if it has no others."""
    with suppress(OSError):
        status = os.lstat(record.path)
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
            states = [(state.digest, state.mode) if state else None for state in (record.before, record.after)]
            return f"shared\0{record.path}\0{states}\0{status.st_ino}\0{status.st_nlink}"
    return None


def find_made(store: Store, records: Iterable[FileRecord]) -> frozenset[Path]:
    """A hard link counts as made unless it is known to be older, so that undo changes no file that it did not show."""
    found = set()
    for record in records:
        path = Path(record.path)
        if (note := shared(record)) and store.recall(note) is None:
            found.add(path)
        if record.after and not record.before:
            found |= {folder for folder in path.parents if store.recall(made(record, folder)) is not None}
    return frozenset(found)


def _identity(record: FileRecord) -> str:
    return f"{record.path}\0{record.after.digest if record.after else ''}"
