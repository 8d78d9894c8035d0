"""Write all of a change set or none of it, whatever fails and whenever the process dies."""

import errno
import os
import stat
import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FileChange, FileState, FolderRecord
from smith_tui.model.errors import SmithError, ToolError
from smith_tui.workspace.disk import state_of
from smith_tui.workspace.folders import changing_folders
from smith_tui.workspace.journal import Journal, abandoned, journalled
from smith_tui.workspace.stale import in_the_way, is_folder, same, stale_paths
from smith_tui.workspace.writing import (
    NO_ROOM,
    Staging,
    land_in_any_space,
    may_be_written_in_place,
    missing_folders,
    remove_empty,
)

_ONE_AT_A_TIME = threading.Lock()
_NEXT_STEPS = {
    errno.ENOSPC: "Free some space and try again.",
    errno.EDQUOT: "Free some space and try again.",
    errno.EACCES: "Check the permissions of it and of its folder.",
    errno.EPERM: "Check the permissions of it and of its folder.",
}


class Stale(SmithError):
    """The disk is no longer as the changes expect it. Nothing was written."""

    def __init__(self, paths: tuple[Path, ...]) -> None:
        more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
        super().__init__(f"{', '.join(map(str, paths[:5]))}{more} changed on disk, so nothing was written.")
        self.paths = paths


class CommitError(SmithError):
    """The system refused a write."""


class DiskFull(CommitError):
    """There was no room for the journal, or for the new files beside the old ones."""


def commit(changes: ChangeSet, journals: Path) -> None:
    """Check every `before` against the disk, then write all the files or none."""
    with _ONE_AT_A_TIME:
        _require_fresh(changes)
        _require_writable(changes)
        if names := _parting_names(changes):
            raise CommitError(
                f"{names[0]} and {names[1]} are one file, so nothing was written. Change it under one name."
            )
        _land(changes, journals, unlink=())


def restore(
    changes: ChangeSet, journals: Path, new_links: Collection[Path] = (), folders: Sequence[FolderRecord] = ()
) -> None:
    """Commit changes that take others back. As those may have overridden a read-only file, so may these.

    A hard link in `new_links` is replaced instead of written through.
    """
    with _ONE_AT_A_TIME, changing_folders(folders):
        _require_fresh(changes)
        unlink = {*new_links, *_parting_names(changes)}
        try:
            _land(changes, journals, unlink)
        except DiskFull:
            _land_without_room(changes, unlink)


def recover(journals: Path) -> list[str]:
    """Roll back the commits of processes that died. Returns what the user should be told."""
    told: list[str] = []
    for path in sorted(journals.glob("*.journal")):
        try:
            with abandoned(path) as journal:
                told += _recover(journal) if journal else []
        except FileNotFoundError:
            continue
        except (OSError, SmithError) as error:
            told.append(f"An interrupted change, recorded in {path}, could not be rolled back. {error}")
    return told


def _require_fresh(changes: ChangeSet) -> None:
    if paths := stale_paths(changes):
        raise Stale(paths)


def _require_writable(changes: ChangeSet) -> None:
    """Replacing a file needs only its folder's permission, so the file's own is checked here."""
    for change in changes.changes:
        before, after = change.before, change.after
        if not before or not after or before.is_link or before.data == after.data:
            continue
        if not before.mode & 0o222 or not os.access(change.path, os.W_OK):
            raise CommitError(f"{change.path} is read-only, so nothing was written. Make it writable first.")


def _parting_names(changes: ChangeSet) -> list[Path]:
    """The names of hard-linked files that are to differ from each other."""
    names: dict[tuple[int, int], list[FileChange]] = defaultdict(list)
    for change in changes.changes:
        if change.before and change.after and not change.before.is_link and not change.after.is_link:
            with suppress(OSError):  # The second check for changes on disk reports it.
                status = change.path.lstat()
                names[status.st_dev, status.st_ino].append(change)
    return [one.path for file in names.values() if any(one.after != file[0].after for one in file) for one in file]


def _land(changes: ChangeSet, journals: Path, unlink: Collection[Path]) -> None:
    real = tuple(change for change in changes.changes if not same(change.before, change.after))
    if not real:
        return
    new_folders = {folder for change in real if not change.before for folder in missing_folders(change.path)}
    journal = Journal(os.urandom(6).hex(), real, tuple(sorted(new_folders)))
    staging = Staging(journal.name, real)
    try:
        with journalled(journal, journals) as note:
            try:
                staging.prepare(unlink)
                _require_fresh(changes)  # Preparing takes time, in which the user may have saved.
            except BaseException:
                staging.discard()
                note.unlink()
                raise
            try:
                staging.land()
            except BaseException:
                _give_up(journal)
                note.unlink()
                raise
            note.unlink()
    except OSError as error:
        raise _refusal(error, error.filename or f"the journal in {journals}") from None


def _land_without_room(changes: ChangeSet, unlink: Collection[Path]) -> None:
    """File by file, those that free space first, and with no journal. After a kill, the same undo does the rest."""
    _require_fresh(changes)
    begun: list[FileChange] = []
    try:
        for change in sorted(changes.changes, key=lambda change: (change.after is not None, _growth(change))):
            begun.append(change)
            land_in_any_space(change, unlink)
    except OSError as error:
        lost = []
        for change in reversed(begun):
            try:
                if not same(found := _found(change.path), change.before):
                    land_in_any_space(FileChange(change.path, found, change.before), ())
            except OSError:
                lost.append(str(change.path))
        outcome = f"These could not be put back as they were: {', '.join(lost)}." if lost else "No file was changed."
        raise _refusal(error, error.filename, outcome) from None


def _growth(change: FileChange) -> int:
    return len(change.after.data if change.after else b"") - len(change.before.data if change.before else b"")


def _refusal(error: OSError, what: str, outcome: str = "No file was changed.") -> CommitError:
    kind = DiskFull if error.errno in NO_ROOM else CommitError
    return kind(f"Cannot write {what}: {error.strerror}. {outcome} {_NEXT_STEPS.get(error.errno or 0, '')}".strip())


def _give_up(journal: Journal) -> None:
    try:
        _roll_back(journal)
    except OSError as error:
        raise CommitError(
            f"A write failed, and {error.filename} could not be put back: {error.strerror}. "
            "The old content is saved. Fix the cause and start Smith again, which restores it."
        ) from None


def _recover(journal: Journal) -> list[str]:
    others = len(journal.changes) - 1
    what = f"A change to {journal.changes[0].path}" + (f" and {others} more" if others else "")
    if all(same(_found(change.path), change.after) for change in journal.changes):
        Staging(journal.name, journal.changes).discard()
        return [f"{what} was interrupted, but all of it had been written."]
    left = _roll_back(journal)
    return [
        f"{what} was interrupted, and has been rolled back.",
        *(f"{path} has changed since then, and was left as it is." for path in left),
    ]


def _roll_back(journal: Journal) -> list[Path]:
    """Put back the files that hold what the commit wrote. Returns those that hold something else."""
    Staging(journal.name, journal.changes).discard()
    back, left = [], []
    for change in journal.changes:
        found = _found(change.path)
        if same(found, change.before):
            continue
        if same(found, change.after) or _is_half_written(found, change):
            back.append(FileChange(change.path, found, change.before))
        else:
            left.append(change.path)
    blocked = set(stale_paths(ChangeSet(tuple(back))))
    # The names of the temporary files must stay the same, in case this too is interrupted.
    wanted = {change.path: change for change in back if change.path not in blocked}
    staging = Staging(journal.name, [wanted.get(one.path, FileChange(one.path, None, None)) for one in journal.changes])
    try:
        staging.prepare()
        staging.land()
    except BaseException:
        staging.discard()
        raise
    remove_empty(journal.new_folders)
    return left + sorted(blocked)


def _found(path: Path) -> FileState | None:
    try:
        return None if in_the_way(path) or is_folder(path) else state_of(path)
    except ToolError:
        return None


def _is_half_written(found: FileState | None, change: FileChange) -> bool:
    """Whether it is the start of one version on top of the other, as a write in place leaves it."""
    if not found or not change.before or not change.after or not may_be_written_in_place(change.path):
        return False
    data, old, new = found.data, change.before.data, change.after.data
    if data in (old, new) and found.mode not in (
        change.before.mode,
        change.before.mode | stat.S_IWUSR,
        change.after.mode,
    ):
        return False
    if len(data) < min(len(old), len(new)):
        return False
    for top, bottom in ((new, old), (old, new)):
        written = next((i for i, (a, b) in enumerate(zip(data, top, strict=False)) if a != b), min(len(data), len(top)))
        if data[written:] == bottom[written : len(data)] and (len(data) >= len(bottom) or written == len(top)):
            return True
    return False
