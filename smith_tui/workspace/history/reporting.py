"""Turn what differs after a command into records, and into sentences on what undo cannot reach."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from smith_tui.model.changes import FileChange, FileRecord, FileState, FolderRecord, StoredState, digest
from smith_tui.model.events import Landed
from smith_tui.workspace.history import notes, wording
from smith_tui.workspace.history.claims import Claims
from smith_tui.workspace.history.comparing import Changed, Comparison
from smith_tui.workspace.history.copying import Batch
from smith_tui.workspace.history.git_packs import Packs
from smith_tui.workspace.history.records import Describer
from smith_tui.workspace.history.scan import clock_slack
from smith_tui.workspace.history.snapshot import Copy, Entry
from smith_tui.workspace.history.store import Store, StoreError

_DIFFED_BYTES = 16 * 2**20
"""Beyond this much content, a command's files are listed without counts."""
_DIFFED_FILE_BYTES = 2 * 2**20
_NO_COPY = "no copy could be saved"


class Report:
    """`since_ns` is when the older of the compared snapshots was begun."""

    def __init__(self, project: Path, store: Store, packs: Packs, max_file_bytes: int, since_ns: int) -> None:
        self._project = project
        self._store = store
        self._packs = packs
        self._max_file_bytes = max_file_bytes
        self._since_ns = since_ns
        self._uncovered: dict[str, list[str]] = defaultdict(list)
        self._notes: dict[str, bytes] = {}
        self._describer = Describer()
        self._diffable = _DIFFED_BYTES

    def make(self, found: Comparison, claims: Claims) -> Landed:
        self._uncovered["ignored"] += found.vanished
        self._uncovered["too many files, or unreadable"] += found.blind
        self._uncovered["written after Smith was killed"] += found.late
        files = tuple(self._files(_with_renamed_content(found.files), claims))
        folders = (FolderRecord(str(self._project / path), *modes) for path, modes in found.folders.items())
        self._store.remember(self._notes)
        sentences = tuple(wording.cannot_restore(names, why) for why, names in self._uncovered.items() if names)
        return Landed(files, "command", uncovered=sentences, folders=tuple(f for f in folders if not claims.covers(f)))

    def _files(self, found: Sequence[Changed], claims: Claims) -> Iterator[FileRecord]:
        changes = [change for change in found if self._is_followed(change, claims)]
        lost = self._secure(changes)
        moves = _moves([change for change in changes if self._absolute(change.path) not in claims.files])
        sources = set(moves.values())
        replaced = {change.old.digest for change in changes if change.old}
        unheld = {change.old.inode for change in found if change.old and not change.old.is_held and not change.new}
        for change in changes:
            whole = FileRecord(self._absolute(change.path), _stored(change.old), _stored(change.new))
            for record in claims.rest_of(whole):
                self._note_gaps(record, change, lost)
                if change.new and not change.old and change.new.digest not in replaced:
                    is_older = change.new.modified_ns < self._since_ns - clock_slack(change.new.modified_ns)
                    if is_older or change.new.inode in unheld:
                        self._notes[notes.brought(record)] = b""
                elif (
                    change.new
                    and change.old
                    and change.new.inode == change.old.inode
                    and (note := notes.shared(record))
                ):
                    self._notes[note] = b""
                if source := moves.get(change.path):
                    yield replace(record, kind="moved", moved_from=self._absolute(source))
                else:
                    yield replace(record, kind="deleted") if change.path in sources else self._described(record, change)

    def _absolute(self, path: str) -> str:
        return os.path.join(self._project, path)

    def _is_followed(self, change: Changed, claims: Claims) -> bool:
        if not any(entry and entry.copy == Copy.IGNORED for entry in (change.old, change.new)):
            return True
        if change.old and self._absolute(change.path) not in claims.files:
            self._uncovered["ignored"].append(change.path)
        return False

    def _secure(self, changes: Sequence[Changed]) -> set[str]:
        """Copy from git what only git has, since undo may come after a restart. Returns what is still missing."""
        entries = [entry for change in changes for entry in (change.old, change.new) if entry and entry.is_held]
        if borrowed := {entry.blob for entry in entries if entry.copy == Copy.IN_GIT}:
            batch = Batch(self._store)
            for data in self._packs.read(borrowed):
                batch.add(digest(data), data)
            batch.flush()
        return self._store.renew({entry.digest.hex() for entry in entries})

    def _note_gaps(self, record: FileRecord, change: Changed, lost: set[str]) -> None:
        if change.old and record.before == _stored(change.old) and not change.old.is_held:
            self._uncovered[wording.why_no_copy(change.old.copy, self._max_file_bytes)].append(change.path)
        elif record.before and record.before.digest in lost:
            self._uncovered[_NO_COPY].append(change.path)
        elif change.new and record.after and not record.after.digest:
            self._uncovered[wording.why_no_copy(change.new.copy, self._max_file_bytes)].append(change.path)

    def _described(self, record: FileRecord, change: Changed) -> FileRecord:
        record = replace(record, kind="new" if not record.before else "deleted" if not record.after else "modified")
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
    key = entry.digest.hex() if entry.has_digest else ""
    return StoredState(key, is_link=True) if stat.S_ISLNK(entry.mode) else StoredState(key, stat.S_IMODE(entry.mode))


def _with_renamed_content(changes: Sequence[Changed]) -> list[Changed]:
    """A file without a copy, such as an ignored one, that was only renamed has the content of its new name."""
    arrived = {_identity(new): new for _, old, new in changes if new and new.is_held and not old}
    return [
        Changed(path, arrived.get(_identity(old), old) if old and not old.is_held and not new else old, new)
        for path, old, new in changes
    ]


def _identity(entry: Entry) -> tuple[int, int, int]:
    return entry.inode, entry.size, entry.modified_ns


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
