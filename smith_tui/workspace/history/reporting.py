"""Turn what differs after a command into records, and into sentences on what undo cannot reach."""

import os
import stat
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from smith_tui.model.changes import FileChange, FileRecord, FileState, StoredState, digest
from smith_tui.model.frozen import frozen
from smith_tui.workspace.history import git, notes, wording
from smith_tui.workspace.history.comparing import Changed, Comparison
from smith_tui.workspace.history.copying import Batch
from smith_tui.workspace.history.records import Describer
from smith_tui.workspace.history.snapshot import Copy, Entry
from smith_tui.workspace.history.store import Store, StoreError
from smith_tui.workspace.history.survey import clock_slack

_DIFFED_BYTES = 16 * 2**20
"""Beyond this much content, a command's files are listed without counts."""
_DIFFED_FILE_BYTES = 2 * 2**20
_NO_COPY = "no copy could be saved"


@frozen
class Tracked:
    files: tuple[FileRecord, ...] = ()
    uncovered: tuple[str, ...] = ()

    def __add__(self, later: "Tracked") -> "Tracked":
        return Tracked(self.files + later.files, self.uncovered + later.uncovered)


class Report:
    """`since_ns` is when the older of the compared snapshots was begun."""

    def __init__(self, project: Path, store: Store, max_file_bytes: int, found: Comparison, since_ns: int) -> None:
        self._project = project
        self._store = store
        self._max_file_bytes = max_file_bytes
        self._found = found
        self._since_ns = since_ns
        self._uncovered: dict[str, list[str]] = defaultdict(list)
        self._notes: dict[str, bytes] = {}
        self._describer = Describer()
        self._diffable = _DIFFED_BYTES

    def make(self, edits: Mapping[str, FileRecord]) -> Tracked:
        """`edits` are Smith's own changes in the meantime, which have been reported already."""
        found = self._found
        self._uncovered["ignored"] += found.vanished
        self._uncovered["too many files, or unreadable"] += found.blind
        self._uncovered["written after Smith was killed"] += found.late
        changes = [change for change in found.files if self._is_followed(change)]
        lost = self._secure(changes)
        moves = _moves(changes)
        sources = set(moves.values())
        dropped = [change.old for change in found.files if change.old and not change.old.is_held and not change.new]
        dropped_inodes = {entry.inode: entry.size for entry in dropped}
        replaced = {change.old.digest for change in changes if change.old and change.old.is_held}
        records = []
        for change in changes:
            record = self._record(change, lost)
            if (edit := edits.get(record.path)) and edit.after == record.after:
                if edit.before != record.before:
                    records.append(self._described(replace(record, after=edit.before), change))
                continue
            if change.new and not change.old and change.new.digest not in replaced:
                is_older = change.new.modified_ns < self._since_ns - clock_slack(change.new.modified_ns)
                has_grown_from = 0 < dropped_inodes.get(change.new.inode, 0) <= change.new.size
                if change.new.is_held and (has_grown_from or (is_older and (dropped or found.vanished or found.blind))):
                    self._uncovered["perhaps moved from a place that undo does not cover"].append(change.path)
                    continue
                if is_older:
                    self._notes[notes.brought(record)] = b""
            self._note_gaps(record, change)
            self._note_made(record, change)
            if source := moves.get(change.path):
                records.append(replace(record, kind="moved", moved_from=str(self._project / source)))
            else:
                records.append(record if change.path in sources else self._described(record, change))
        with suppress(StoreError):
            self._store.remember(self._notes)
        sentences = (wording.cannot_restore(names, why) for why, names in self._uncovered.items() if names)
        return Tracked(tuple(records), tuple(sentences))

    def _is_followed(self, change: Changed) -> bool:
        if not any(entry and entry.copy == Copy.IGNORED for entry in (change.old, change.new)):
            return True
        if change.old:
            self._uncovered["ignored"].append(change.path)
        return False

    def _secure(self, changes: Sequence[Changed]) -> set[str]:
        """Copy from git what only git has, before it forgets. Returns the digests that the store lacks even so."""
        entries = [entry for change in changes for entry in (change.old, change.new) if entry and entry.is_held]
        keys = {entry.digest.hex() for entry in entries}
        if borrowed := {entry.blob for entry in entries if entry.copy == Copy.IN_GIT}:
            batch = Batch(self._store)
            for data in git.read_blobs(self._project, borrowed):
                batch.add(digest(data), data)
            batch.flush()
        try:
            return self._store.renew(keys) if keys else keys
        except StoreError:
            return keys

    def _record(self, change: Changed, lost: set[str]) -> FileRecord:
        before, after = _stored(change.old), _stored(change.new)
        if before and before.digest in lost:
            before = replace(before, digest="")
        record = FileRecord(os.path.join(self._project, change.path), before, after)
        return replace(record, kind="new" if not before else "deleted" if not after else "modified")

    def _note_gaps(self, record: FileRecord, change: Changed) -> None:
        if change.old and record.before and not record.before.digest:
            why = _NO_COPY if change.old.is_held else wording.why_no_copy(change.old.copy, self._max_file_bytes)
            self._uncovered[why].append(change.path)
        elif change.new and not change.new.is_held:
            self._uncovered[wording.why_no_copy(change.new.copy, self._max_file_bytes)].append(change.path)

    def _note_made(self, record: FileRecord, change: Changed) -> None:
        if change.new and change.old and change.new.inode == change.old.inode:
            if note := notes.shared(record):
                self._notes[note] = b""
        elif change.new and not change.old and self._found.new_folders:
            for folder in Path(change.path).parents:
                if f"{folder}/" in self._found.new_folders:
                    self._found.new_folders.remove(f"{folder}/")
                    self._notes[notes.made(record, self._project / folder)] = b""

    def _described(self, record: FileRecord, change: Changed) -> FileRecord:
        size = sum(entry.size for entry in (change.old, change.new) if entry)
        if size > min(self._diffable, _DIFFED_FILE_BYTES):
            return record
        self._diffable -= size
        try:
            before, after = load(self._store, record.before), load(self._store, record.after)
        except (Gone, StoreError):
            return record
        return self._describer.describe(record, FileChange(Path(record.path), before, after))


class Gone(Exception):
    """The content was never saved, or has been pruned."""


def load(store: Store, state: StoredState | None) -> FileState | None:
    if state is None:
        return None
    if (data := store.get(state.digest) if state.digest else None) is None:
        raise Gone
    return FileState(data, state.mode, state.is_link)


def _stored(entry: Entry | None) -> StoredState | None:
    if entry is None:
        return None
    key = entry.digest.hex() if entry.is_held else ""
    return StoredState(key, is_link=True) if stat.S_ISLNK(entry.mode) else StoredState(key, stat.S_IMODE(entry.mode))


def _moves(changes: Sequence[Changed]) -> dict[str, str]:
    """Where each new file came from, if a deleted one had the same content."""
    deleted: dict[tuple[bytes, int], dict[int, str]] = defaultdict(dict)
    for path, old, new in changes:
        if old and old.is_held and not new:
            deleted[old.digest, stat.S_IFMT(old.mode)][old.inode] = path
    moves = {}
    for path, old, new in changes:
        if new and not old and (sources := deleted.get((new.digest, stat.S_IFMT(new.mode)))):
            if new.inode in sources:
                moves[path] = sources.pop(new.inode)
            elif new.size:
                moves[path] = sources.popitem()[1]
    return moves
