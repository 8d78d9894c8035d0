"""The sentences that say what undo does not cover."""

from collections.abc import Iterable, Sequence
from itertools import islice

from smith_tui.workspace.history.snapshot import Copy, Snapshot, files_with
from smith_tui.workspace.history.survey import TOO_MANY, UNREADABLE

ALWAYS = "Undo does not cover ignored files, .git, or anything outside this folder."
AT_HOME = "This is your home folder or above it, so undo covers only the files directly in it, not its subfolders."
KILLED = "Smith was killed during a command. These changes were found afterwards, and may include some of yours."
_NAMED = 3


def some(names: Iterable[str]) -> str:
    """The first few, and how many more."""
    rest = iter(names)
    first = ", ".join(name or "./" for name in islice(rest, _NAMED))
    more = sum(1 for _ in rest)
    return f"{first} and {more:,} more" if more else first


def why_no_copy(copy: int, max_file_bytes: int) -> str:
    return {
        Copy.IGNORED: "ignored",
        Copy.TOO_LARGE: f"over {max_file_bytes / 2**20:g} MB",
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


def cannot_restore(names: Sequence[str], why: str) -> str:
    return f"Undo cannot take back what happened to {some(names)} ({why})."
