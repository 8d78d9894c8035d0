"""Facts about how a file came to be, which undo needs and a record has no place for."""

from collections.abc import Iterable
from pathlib import Path

from smith_tui.model.changes import FileRecord
from smith_tui.workspace.history.store import Store


def made(record: FileRecord, path: Path | str) -> str:
    """The note that this folder or hard link was made along with the file."""
    return f"made\0{Path(path)}\0{_identity(record)}"


def brought(record: FileRecord) -> str:
    """The note that the file is older than the command that put it here."""
    return f"brought\0{_identity(record)}"


def find_made(store: Store, records: Iterable[FileRecord]) -> frozenset[Path]:
    found = set()
    for record in records:
        path = Path(record.path)
        if record.after:
            candidates = [path] if record.before else path.parents
            found |= {each for each in candidates if store.recall(made(record, each)) is not None}
    return frozenset(found)


def _identity(record: FileRecord) -> str:
    return f"{record.path}\0{record.after.digest if record.after else ''}"
