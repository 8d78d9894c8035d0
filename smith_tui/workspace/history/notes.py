"""Facts about how a file came to be, which undo needs and a record has no place for."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from smith_tui.model.changes import FileRecord, FolderRecord
from smith_tui.workspace.folders import NEW_FOLDER_MODE
from smith_tui.workspace.history.store import Store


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


def new_links(store: Store, records: Iterable[FileRecord]) -> frozenset[Path]:
    """A hard link counts as new unless it is known to be older, so that undo changes no file that it did not show."""
    return frozenset(Path(each.path) for each in records if (note := shared(each)) and store.recall(note) is None)


def made_folders(store: Store, records: Iterable[FileRecord]) -> Iterator[FolderRecord]:
    """The first release had no records of folders, and left a note for each that was made along with a file."""
    for record in records:
        for folder in Path(record.path).parents if record.after and not record.before else ():
            if store.recall(f"made\0{folder}\0{_identity(record)}") is not None:
                yield FolderRecord(str(folder), None, NEW_FOLDER_MODE)


def _identity(record: FileRecord) -> str:
    return f"{record.path}\0{record.after.digest if record.after else ''}"
