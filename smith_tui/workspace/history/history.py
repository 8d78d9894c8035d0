"""The undo history of a project: saves what edits replace, and finds out what commands change."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FileRecord, FileState, StoredState
from smith_tui.workspace.history import notes, wording
from smith_tui.workspace.history.pace import Pace
from smith_tui.workspace.history.records import records_of
from smith_tui.workspace.history.reporting import Gone, Tracked, load
from smith_tui.workspace.history.scope import is_home_or_above
from smith_tui.workspace.history.store import Store, StoreError
from smith_tui.workspace.history.tracker import Tracker
from smith_tui.workspace.writing import missing_folders

__all__ = ["Gone", "History", "Mark", "Tracked"]


class Mark:
    """A command that has begun and not ended."""


class History:
    def __init__(self, folder: Path, store: Path, max_bytes: int, max_days: int, max_file_bytes: int) -> None:
        self.folder = folder
        self._store = Store(store, max_bytes, max_days)
        self._pace = Pace()
        self._tracker = Tracker(folder, self._store, max_file_bytes, self._pace)
        self._worker = ThreadPoolExecutor(1, "history")
        self._gathering: Future[None] | None = None
        self._at_home = (wording.AT_HOME,) if is_home_or_above(folder) else ()
        self._said: set[str] = set()
        self._marks: set[Mark] = set()
        self._unclaimed = Tracked()
        self._edits: dict[str, FileRecord] = {}
        """What Smith itself changes while a command runs, which is not to be put down to the command."""

    def start(self) -> None:
        """Begin to gather, in the background, the content that commands may change."""
        if not self._gathering:
            self._gathering = self._worker.submit(self._gather)

    @property
    def ready(self) -> bool:
        """False while `begin` would have to wait."""
        return self._gathering is not None and self._gathering.done()

    def limits(self) -> tuple[str, ...]:
        """Sentences on what undo cannot cover if a command changes it."""
        limits = (wording.ALWAYS, *self._at_home, *self._tracker.gaps)
        self._said.update(limits)
        return limits

    def unsaid_limits(self) -> tuple[str, ...]:
        """The limits of this very project that no call has returned yet, for a command that runs unasked."""
        said = {wording.ALWAYS, *self._said}
        return tuple(sentence for sentence in self.limits() if sentence not in said)

    async def begin(self) -> Mark:
        """Call before a command. Marks may overlap; a change then goes to the first one that ends after it."""
        self._pace.hurry()
        self.start()
        mark = Mark()
        try:
            await asyncio.wrap_future(self._worker.submit(self._begin, mark))
        except asyncio.CancelledError:
            with suppress(RuntimeError):  # already closed
                self._worker.submit(self._marks.discard, mark)
            raise
        return mark

    async def end(self, mark: Mark) -> Tracked:
        return await asyncio.shield(asyncio.wrap_future(self._worker.submit(self._end, mark)))

    def keep(self, changes: ChangeSet) -> tuple[FileRecord, ...]:
        """Save both sides of changes that are about to be committed. Blocks."""
        records = records_of(changes)
        contents: dict[str, bytes] = {}
        facts: dict[Path, str] = {}
        for change, record in zip(changes.changes, records, strict=True):
            sides = ((record.before, change.before), (record.after, change.after))
            contents |= {stored.digest: state.data for stored, state in sides if stored and state}
            if not change.before:
                facts |= {folder: notes.made(record, folder) for folder in missing_folders(change.path)}
            elif note := notes.shared(record):
                facts[change.path] = note
            if self._marks:
                self._edits[record.path] = replace(record, before=self._edits.get(record.path, record).before)
        if sum(map(len, contents.values())) > self._store.max_bytes:
            raise StoreError("It is larger than the whole undo history may be. Raise undo.max_megabytes.")
        if contents:
            self._store.put(contents)
            self._store.remember(dict.fromkeys(facts.values(), b""))
            self._prune_soon()
        return records

    def describe(self, changes: ChangeSet) -> tuple[FileRecord, ...]:
        """The records of changes that land although `keep` has failed. Blocks."""
        return records_of(changes)

    def load(self, state: StoredState | None) -> FileState | None:
        """Raises `Gone` if the store does not have exactly that content. Blocks."""
        return load(self._store, state)

    def made(self, records: Iterable[FileRecord]) -> frozenset[Path]:
        """The folders and hard links that came into being with these changes. Blocks."""
        return notes.find_made(self._store, records)

    def was_brought(self, record: FileRecord) -> bool:
        """Whether a new file is older than the command that put it here, as after `mv` from elsewhere. Blocks."""
        return self._store.recall(notes.brought(record)) is not None

    def close(self) -> None:
        """Returns at once. Gathering stops at the next file."""
        self._pace.stop()
        with suppress(RuntimeError):
            self._worker.submit(self._store.close)
        self._worker.shutdown(wait=False)

    def _gather(self) -> None:
        self._tracker.gather()
        self._prune()

    def _begin(self, mark: Mark) -> None:
        if self._marks:
            self._unclaimed += self._report()
        else:
            self._edits.clear()
            self._tracker.catch_up()
        self._marks.add(mark)

    def _end(self, mark: Mark) -> Tracked:
        try:
            tracked = self._unclaimed + self._report()
        finally:
            self._marks.discard(mark)
        self._unclaimed = Tracked()
        if tracked.files:
            self._prune_soon()
        return tracked

    def _report(self) -> Tracked:
        return self._tracker.report(self._edits)

    def _prune_soon(self) -> None:
        with suppress(RuntimeError):  # already closed
            self._worker.submit(self._prune)

    def _prune(self) -> None:
        with suppress(StoreError):  # The next write reports it.
            self._store.prune()
