"""The changes that take recorded ones back, given what the files hold now."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FileChange, FileRecord, FileState, StoredState
from smith_tui.model.errors import ToolError
from smith_tui.model.frozen import frozen
from smith_tui.model.paths import shorten
from smith_tui.workspace.disk import state_of
from smith_tui.workspace.history.history import Gone, History
from smith_tui.workspace.history.records import stored
from smith_tui.workspace.history.wording import some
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
_CONFLICT = "Conflict with changes made since in {}. Nothing of them is lost; see the note on each file."
_BROUGHT = "This deletes what a command copied or moved in from elsewhere, and it may be the only copy: {}."


@frozen
class Reversal:
    changes: ChangeSet
    warnings: tuple[str, ...]
    left: frozenset[str]
    """The paths that could not be restored."""


@frozen
class _Span:
    """Changes to one file with nobody else's between them."""

    before: StoredState | None
    after: StoredState | None


class _Cannot(Exception):
    """Its argument is the sentence, with a place for the names of the files."""


def take_back(records: Sequence[FileRecord], history: History, action: str) -> Reversal:
    """`records` are oldest first. `action` is "undo" or "redo", for naming the restored side of a conflict."""
    return _Reverter(records, history, action).plan()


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

    def plan(self) -> Reversal:
        moved_back = {path for target, source in self._moves.items() for path in self._move_back(source, target)}
        for path, spans in self._spans.items():
            try:
                if path not in moved_back:
                    now = _current(Path(path))
                    self._restore(path, now, now, spans)
            except _Cannot as why:
                self._leave(path, str(why))
        while blocked := stale_paths(ChangeSet(tuple(self._changes.values()))):
            for each in blocked:
                self._leave(str(each), _BLOCKED)
        self._guard_deletions()
        moves = {source: target for target, source in self._moves.items()}
        changes = _with_moves(self._changes.values(), moves)
        return Reversal(changes, _sentences(self._problems, self._history.folder), frozenset(self._left))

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
                raise _Cannot(_UNKNOWN) from None
            self._put_beside(path, earlier)
            return yours, ""
        states = [state for state in (yours, base, earlier) if state]
        links = any(state.is_link for state in states)
        if base and not links and yours.data == base.data:
            return earlier and FileState(earlier.data, mode), ""
        if earlier and not links and earlier.data in (yours.data, base and base.data):
            return FileState(yours.data, mode), ""
        if links or any(is_binary(state.data) for state in states):
            if earlier is None:
                raise _Cannot(_KEPT)
            self._put_beside(path, earlier)
            return yours, ""
        merged = merge(base.data if base else b"", yours.data, earlier.data if earlier else b"", self._action)
        if earlier is None:
            note = f"Conflict: {self._action} would delete this file, but it has been changed since. It stays."
            return FileState(merged.data, mode), note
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
