"""The changes that take recorded ones back, given what the files hold now."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FileChange, FileRecord, FileState, FolderRecord, StoredState
from smith_tui.model.errors import ToolError
from smith_tui.model.frozen import frozen
from smith_tui.model.paths import shorten
from smith_tui.model.summaries import some
from smith_tui.workspace.disk import open_for_writing, state_of
from smith_tui.workspace.folders import mode_of
from smith_tui.workspace.history.history import Gone, History
from smith_tui.workspace.history.records import stored
from smith_tui.workspace.merge import merge
from smith_tui.workspace.stale import in_the_way, is_folder, same, stale_paths
from smith_tui.workspace.text import is_binary

_GONE = (
    "Cannot restore {}: the undo history has no copy of the earlier content, which was never saved or has been pruned."
)
_UNKNOWN = "Cannot restore {}: without a copy of what was written then, later changes cannot be told from it."
_UNREADABLE = "Cannot restore {}: too large now, unreadable, or not a file."
_BLOCKED = "Cannot restore {}: a folder, file or link is in the way."
_KEPT = "Left in place, because of changes made since: {}."
_READ_ONLY = "Cannot restore {}: the folder is read-only."
_RESTLESS = "Left in place, because something keeps writing there: {}. Stop that, and undo again."
_UNCERTAIN = "Changed while a command ran. Smith cannot tell this from a save of your own."
_CONFLICT = "Conflict with changes made since in {}. Nothing of them is lost; see the note on each file."
_BROUGHT = "This deletes what a command copied or moved in from elsewhere, and it may be the only copy: {}."


@frozen
class Reversal:
    changes: ChangeSet
    warnings: tuple[str, ...]
    left: frozenset[str]
    """The paths that could not be restored."""
    folders: tuple[FolderRecord, ...] = ()


@frozen
class _Span:
    """Changes to one file with nobody else's between them."""

    before: StoredState | None
    after: StoredState | None


class _Cannot(Exception):
    """Its argument is the sentence, with a place for the names of the files."""


def take_back(
    records: Sequence[FileRecord],
    folders: Sequence[FolderRecord],
    history: History,
    action: str,
    restless: Collection[Path] = (),
) -> Reversal:
    """Records are oldest first. `action` is "undo" or "redo", for naming the restored side of a conflict.

    The `restless` files change too often to be reviewed, and stay.
    """
    return _Reverter(records, history, action).plan(_net_folders(folders), restless)


def since(records: Sequence[FileRecord], history: History) -> Reversal:
    """The way from before the first record of each file to what it holds now."""
    first = {record.path: record for record in reversed(records)}
    problems: dict[str, list[str]] = defaultdict(list)
    changes = []
    for path in dict.fromkeys(record.path for record in records):
        try:
            now = _current(Path(path))
            if stored(now) != first[path].before:
                changes.append(FileChange(Path(path), history.load(first[path].before), now))
        except (Gone, _Cannot):
            problems["Cannot show {}: there is no copy of the earlier content, or it cannot be read now."].append(path)
    moves = {record.path: record.moved_from for record in records if record.moved_from}
    return Reversal(_with_moves(changes, moves), _sentences(problems, history.folder), frozenset())


class _Reverter:
    def __init__(self, records: Sequence[FileRecord], history: History, action: str) -> None:
        self._records = records
        self._history = history
        self._action = action
        self._spans = _spans(records)
        self._moves = {record.path: record.moved_from for record in records if record.moved_from}
        self._problems: dict[str, list[str]] = defaultdict(list)
        self._changes: dict[str, FileChange] = {}
        self._left: set[str] = set()

    def plan(self, folders: Sequence[FolderRecord], restless: Collection[Path]) -> Reversal:
        moved_back = {path for target, source in self._moves.items() for path in self._move_back(source, target)}
        for path, spans in self._spans.items():
            try:
                if path not in moved_back:
                    now = _current(Path(path))
                    self._restore(path, now, now, spans)
            except _Cannot as why:
                self._leave(path, str(why))
        opened = {folder.path for folder in folders}
        in_use = open_for_writing() if self._changes else ()  # Replaced, such a file would be cut off from its writer.
        for path, change in list(self._changes.items()):
            parent = next(folder for folder in change.path.parents if os.path.lexists(folder))
            if change.path in restless or (change.after and path in in_use):
                self._leave(path, _RESTLESS)
            elif is_folder(parent) and str(parent) not in opened and not os.access(parent, os.W_OK):
                self._leave(path, _READ_ONLY)
        while blocked := stale_paths(ChangeSet(tuple(self._changes.values()))):
            for each in blocked:
                self._leave(str(each), _RESTLESS if os.path.isfile(each) and not in_the_way(each) else _BLOCKED)
        self._guard_deletions()
        moves = {source: target for target, source in self._moves.items()}
        uncertain = {record.path for record in self._records if record.uncertain}
        noted = (
            replace(change, note=f"{change.note} {_UNCERTAIN}".strip()) if path in uncertain else change
            for path, change in self._changes.items()
        )
        restored = tuple(self._restore_folders(folders))
        warnings = _sentences(self._problems, self._history.folder)
        return Reversal(_with_moves(noted, moves), warnings, frozenset(self._left), restored)

    def _restore_folders(self, folders: Sequence[FolderRecord]) -> Iterator[FolderRecord]:
        """Deepest first. A mode that has been changed since stays, and so does a new folder that has been used."""
        leaving = {path for path, change in self._changes.items() if not change.after}
        for folder in sorted(folders, key=lambda folder: folder.path, reverse=True):
            path, now = Path(folder.path), mode_of(folder.path)
            if now is None and folder.after is None:
                blocker = in_the_way(path) or (path if os.path.lexists(path) else None)
                if blocker and str(blocker) not in leaving:
                    self._leave(folder.path, _BLOCKED)
                else:
                    yield FolderRecord(folder.path, None, folder.before)
            elif now is not None and folder.before is None:
                if _holds_only(path, leaving):
                    leaving.add(folder.path)
                    yield FolderRecord(folder.path, now, None)
                    continue
                if not now & stat.S_IWUSR:  # It is opened up for the files in it.
                    yield FolderRecord(folder.path, now, now)
                if any(each.startswith(f"{folder.path}/") for each in self._left):
                    self._left.add(folder.path)
            elif now is not None and folder.after is not None and now | stat.S_IRWXU == folder.after | stat.S_IRWXU:
                yield from [FolderRecord(folder.path, now, folder.before)] if now != folder.before else ()

    def _move_back(self, source: str, target: str) -> tuple[str, ...]:
        """Take along what the user has changed in a moved file. Returns the paths that this has dealt with."""
        there, here = self._spans.get(source, []), self._spans[target]
        if len(there) != 1 or len(here) != 1 or source in self._changes:
            return ()
        if not there[0].before or there[0].after or here[0].before or not here[0].after:
            return ()
        try:
            now = _current(Path(target))
            if now is None or stored(now) == here[0].after or os.path.lexists(source):
                return ()
            self._restore(source, None, now, [_Span(there[0].before, here[0].after)])
        except _Cannot:
            return ()
        self._changes[target] = FileChange(Path(target), now, None)
        return source, target

    def _restore(self, path: str, on_disk: FileState | None, state: FileState | None, spans: Sequence[_Span]) -> None:
        note = ""
        for span in reversed(spans):
            if stored(state) == span.before:
                continue
            try:
                earlier = self._history.load(span.before)
            except Gone:
                raise _Cannot(_GONE) from None
            if stored(state) == span.after:
                state = earlier
            else:
                state, conflict = self._reconcile(path, state, span.after, earlier)
                note = conflict or note
        if not same(on_disk, state):
            self._changes[path] = FileChange(Path(path), on_disk, state, note=note)
            if note:
                self._problems[_CONFLICT].append(path)

    def _reconcile(
        self, path: str, yours: FileState | None, written: StoredState | None, earlier: FileState | None
    ) -> tuple[FileState | None, str]:
        """What a file should hold that someone has changed since it was `written`, and a note on any conflict."""
        if yours is None:
            return earlier, "Conflict: this file has been deleted since. This brings it back."
        mode = earlier.mode if earlier and written and yours.mode == written.mode else yours.mode
        try:
            base = self._history.load(written)
        except Gone:
            if earlier is None:
                raise _Cannot(_KEPT if written and written.digest else _UNKNOWN) from None
            self._put_beside(path, earlier)
            return yours, ""
        states = [state for state in (yours, base, earlier) if state]
        links = any(state.is_link for state in states)
        if base and not links and yours.data == base.data:
            return earlier and FileState(earlier.data, mode), ""
        if earlier and not links and earlier.data in (yours.data, base and base.data):
            return FileState(yours.data, mode), ""
        if earlier is None:
            raise _Cannot(_KEPT)
        if links or any(is_binary(state.data) for state in states):
            self._put_beside(path, earlier)
            return yours, ""
        merged = merge(base.data if base else b"", yours.data, earlier.data, self._action)
        note = "Conflict: the same lines have been changed since. Both versions are kept, between <<<<<<< and >>>>>>>."
        return FileState(merged.data, mode), note if merged.conflicts else ""

    def _put_beside(self, path: str, earlier: FileState) -> None:
        beside = f"{path}.{self._action}"
        while os.path.lexists(beside) or beside in self._changes or beside in self._spans:
            beside += "~"
        name = os.path.basename(path)
        note = f"Conflict: {name} may hold later changes and cannot be merged. It stays; this is the earlier version."
        self._changes[beside] = FileChange(Path(beside), None, earlier, note=note)
        self._problems[_CONFLICT].append(path)

    def _guard_deletions(self) -> None:
        for record in self._records:
            change = self._changes.get(record.path)
            if not change or change.after or record.before:
                continue
            # The source may have failed to come back, or be this very file where names ignore case.
            source = record.moved_from
            if source and (source in self._left or _is_respelling(source, record.path)):
                self._leave(record.path, "Left in place, because it cannot be moved back: {}.")
            elif self._history.was_brought(record):
                self._problems[_BROUGHT].append(record.path)

    def _leave(self, path: str, why: str) -> None:
        self._changes.pop(path, None)
        self._left.add(path)
        self._problems[why].append(path)


def _spans(records: Iterable[FileRecord]) -> dict[str, list[_Span]]:
    spans: dict[str, list[_Span]] = {}
    for record in records:
        chain = spans.setdefault(record.path, [])
        joins = chain and chain[-1].after == record.before and (record.before is None or record.before.digest)
        chain.append(_Span(chain.pop().before if joins else record.before, record.after))
    return {path: [span for span in chain if not _is_void(span)] for path, chain in spans.items()}


def _net_folders(records: Iterable[FolderRecord]) -> list[FolderRecord]:
    net: dict[str, FolderRecord] = {}
    for record in records:
        net[record.path] = replace(record, before=net.get(record.path, record).before)
    return [record for record in net.values() if record.before != record.after]


def _holds_only(folder: Path, leaving: Collection[str]) -> bool:
    try:
        return all(str(path) in leaving for path in folder.iterdir())
    except OSError:
        return False


def _is_void(span: _Span) -> bool:
    return span.before == span.after and (span.before is None or bool(span.before.digest))


def _current(path: Path) -> FileState | None:
    try:
        return None if in_the_way(path) or is_folder(path) else state_of(path)
    except ToolError:
        raise _Cannot(_UNREADABLE) from None


def _is_respelling(one: str, other: str) -> bool:
    try:
        return one.casefold() == other.casefold() and os.path.samestat(os.lstat(one), os.lstat(other))
    except OSError:
        return False


def _with_moves(changes: Iterable[FileChange], sources: dict[str, str]) -> ChangeSet:
    marked = list(changes)
    deleted = {str(change.path) for change in marked if change.after is None}
    for index, change in enumerate(marked):
        if change.before is None and (source := sources.get(str(change.path), "")) in deleted:
            deleted.remove(source)
            marked[index] = replace(change, moved_from=Path(source))
    return ChangeSet(tuple(marked))


def _sentences(problems: dict[str, list[str]], folder: Path) -> tuple[str, ...]:
    return tuple(
        sentence.format(some(shorten(path, folder) for path in dict.fromkeys(paths)))
        for sentence, paths in problems.items()
    )
