"""The sentences that say what undo does not cover."""

from collections.abc import Iterable

from smith_tui.model.summaries import some
from smith_tui.workspace.history.scan import TOO_MANY, UNREADABLE
from smith_tui.workspace.history.snapshot import Copy, Snapshot, files_with

MEGABYTE = 1_000_000
AT_HOME = "This is your home folder or above it, so undo covers only the files directly in it, not its subfolders."
KILLED = "Smith was killed during a command. These changes were found afterwards, and may include some of yours."


def why_no_copy(copy: int, max_file_bytes: int) -> str:
    return {
        Copy.IGNORED: "ignored",
        Copy.TOO_LARGE: f"over {max_file_bytes / MEGABYTE:g} MB",
        Copy.OVER_CAP: "beyond what the undo history has room for",
    }.get(Copy(copy), "unreadable")


def gaps(snapshot: Snapshot, max_file_bytes: int) -> list[str]:
    """What a snapshot lacks."""
    found = {
        why_no_copy(copy, max_file_bytes): some(files_with(snapshot, copy))
        for copy in (Copy.TOO_LARGE, Copy.OVER_CAP, Copy.UNREADABLE)
    }
    found[TOO_MANY] = some(path for path, folder in snapshot.items() if folder.blind == TOO_MANY)
    found["cannot be listed"] = some(path for path, folder in snapshot.items() if folder.blind == UNREADABLE)
    return [f"Undo does not cover {names} ({why})." for why, names in found.items() if names]


def cannot_restore(names: Iterable[str], why: str) -> str:
    return f"Undo cannot take back what happened to {some(names)} ({why})."
