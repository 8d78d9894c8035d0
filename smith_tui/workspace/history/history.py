"""The undo history of a project: saves what edits replace, and finds out what commands change."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FileRecord, FileState, StoredState
from smith_tui.workspace.history import notes, wording
from smith_tui.workspace.history.pace import Pace
from smith_tui.workspace.history.records import records_of
from smith_tui.workspace.history.reporting import Gone, Tracked, load
from smith_tui.workspace.history.scope import is_home_or_above
from smith_tui.workspace.history.store import Store, StoreError
from smith_tui.workspace.history.tracker import Tracker
from smith_tui.workspace.history.trail import BEAT_SECONDS, Abandoned, Trail
from smith_tui.workspace.writing import missing_folders

__all__ = ["Gone", "History", "Mark", "Tracked"]


@dataclass(eq=False)
class Mark:
    """A command that has begun and not ended."""

    conversation: str


class History:
    def __init__(self, folder: Path, store: Path, max_bytes: int, max_days: int, max_file_bytes: int) -> None:
        self.folder = folder
        self._store = Store(store, max_bytes, max_days)
        self._pace = Pace()
        self._new_tracker = partial(Tracker, folder, self._store, max_file_bytes, self._pace)
        self._tracker = self._new_tracker()
        self._trail = Trail(self._store)
        self._beat: asyncio.TimerHandle | None = None
        self._reported = self._tracker.moment
        """No change since then has been handed out."""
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

    async def begin(self, conversation: str = "") -> Mark:
        """Call before a command. Marks may overlap; a change then goes to the first one that ends after it."""
        self._pace.hurry()
        self.start()
        mark = Mark(conversation)
        try:
            await asyncio.wrap_future(self._worker.submit(self._begin, mark))
        except asyncio.CancelledError:
            self._soon(partial(self._marks.discard, mark))
            raise
        self._keep_trail()
        return mark

    async def end(self, mark: Mark) -> Tracked:
        tracked = await asyncio.shield(asyncio.wrap_future(self._worker.submit(self._end, mark)))
        self._keep_trail()
        return tracked

    async def recover(self, conversation: str, landed: Iterable[tuple[float, FileRecord]]) -> Tracked:
        """What a command changed, if Smith was killed during it. `landed`: the edits on record, with their times."""
        abandoned = await asyncio.to_thread(self._trail.take, conversation)
        if abandoned is None:
            return Tracked()
        self._pace.hurry()
        return await asyncio.to_thread(self._recover, abandoned, landed)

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
                _add(self._edits, record)
        if sum(map(len, contents.values())) > self._store.max_bytes:
            raise StoreError("It is larger than the whole undo history may be. Raise undo.max_megabytes.")
        if contents:
            self._store.put(contents)
            self._store.remember(dict.fromkeys(facts.values(), b""))
            self._soon(self._prune)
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
        if self._beat:
            self._beat.cancel()
        self._soon(self._trail.close)
        self._soon(self._store.close)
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
            self._reported = self._tracker.moment
        self._marks.add(mark)

    def _end(self, mark: Mark) -> Tracked:
        try:
            tracked = self._unclaimed + self._report()
        finally:
            self._marks.discard(mark)
        self._unclaimed, self._reported = Tracked(), self._tracker.moment
        if tracked.files:
            self._soon(self._prune)
        return tracked

    def _report(self) -> Tracked:
        return self._tracker.report(self._edits)

    def _keep_trail(self) -> None:
        """No command waits for this."""
        if self._beat:
            self._beat.cancel()
        self._soon(self._write_trail)
        if self._marks:
            self._beat = asyncio.get_running_loop().call_later(BEAT_SECONDS, self._keep_trail)

    def _write_trail(self) -> None:
        if mark := next(iter(self._marks), None):
            self._trail.leave(mark.conversation, self._reported)
        else:
            self._trail.clear()

    def _recover(self, abandoned: Abandoned, landed: Iterable[tuple[float, FileRecord]]) -> Tracked:
        edits: dict[str, FileRecord] = {}
        for seconds, record in landed:
            if seconds * 10**9 > abandoned.before.taken_ns:
                _add(edits, record)
        tracker = self._new_tracker()
        tracker.start_from(abandoned.before)
        tracked = tracker.report(edits, abandoned.until_ns)
        return Tracked((), (wording.KILLED,)) + tracked if tracked.files else tracked

    def _soon(self, work: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # already closed
            self._worker.submit(work)

    def _prune(self) -> None:
        with suppress(StoreError):  # The next write reports it.
            self._store.prune()


def _add(edits: dict[str, FileRecord], record: FileRecord) -> None:
    edits[record.path] = replace(record, before=edits.get(record.path, record).before)
