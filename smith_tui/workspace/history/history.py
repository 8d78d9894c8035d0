"""The undo history of a project: saves what edits replace, and finds out what commands change."""

import asyncio
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from smith_tui.model.changes import ChangeSet, FileRecord, FileState, FolderRecord, StoredState
from smith_tui.model.events import Landed
from smith_tui.workspace.history import notes, wording
from smith_tui.workspace.history.claims import Claims
from smith_tui.workspace.history.crash_checkpoint import CrashCheckpoint
from smith_tui.workspace.history.ledger import OUTLIVES_NS, Ledger
from smith_tui.workspace.history.reporting import Gone, load
from smith_tui.workspace.history.scope import is_home_or_above
from smith_tui.workspace.history.store import Store, StoreError
from smith_tui.workspace.history.throttle import Throttle
from smith_tui.workspace.history.tracker import Tracker

__all__ = ["Gone", "History"]

T = TypeVar("T")


class History:
    """Looks at the project happen on one thread of its own. `Timeline` decides when, and records what they find."""

    def __init__(self, folder: Path, store: Path, max_bytes: int, max_days: int, max_file_bytes: int) -> None:
        self.folder = folder
        self.ledger = Ledger(store / "ledger")
        self._store = Store(store, max_bytes, max_days)
        self._throttle = Throttle()
        self._new_tracker = partial(Tracker, folder, self._store, max_file_bytes, self._throttle)
        self._tracker = self._new_tracker()
        self._checkpoint = CrashCheckpoint(self._store)
        self._worker = ThreadPoolExecutor(1, "history")
        self._gathering: Future[None] | None = None
        self._turn: tuple[int, ...] = ()
        self._turn_states: dict[str, list[StoredState | None]] = {}
        """By path, what an undo of the latest turn needs: the ends of each run of changes."""

    def start(self) -> None:
        """Begin to gather, in the background, the content that commands may change."""
        if not self._gathering:
            self._gathering = self._worker.submit(self._gather)

    @property
    def ready(self) -> bool:
        """False while a look would have to wait."""
        return self._gathering is not None and self._gathering.done()

    async def gathered(self) -> None:
        """Wait for the first snapshot. This can be cancelled, unlike a look."""
        if not self.ready:
            self._throttle.hurry()
            self.start()
            await asyncio.shield(self.run(int))

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """On the history's thread, which `catch_up`, `report` and `checkpoint` need."""
        return asyncio.wrap_future(self._worker.submit(work))

    def catch_up(self) -> None:
        """Take in what changed while nothing was watched."""
        self._tracker.catch_up()

    def report(self, claims_since: Callable[[int], Claims], has_claims: bool) -> Landed:
        """What changed since the last look. `claims_since` is given the time of that look."""
        landed = self._tracker.report(claims_since, has_claims)
        self._tracker.repair()
        return landed

    def checkpoint(self, conversation: str) -> None:
        """Save the last look, to compare with after a kill."""
        self._checkpoint.save(conversation, self._tracker.moment, time.time_ns())

    def clear_checkpoint(self) -> None:
        self._soon(self._checkpoint.clear)

    def recover(self, conversation: str, claims_since: Callable[[int], Claims]) -> Landed | None:
        """What a command changed, if Smith was killed during it. `recovered` is to follow. Blocks."""
        if not (found := self._checkpoint.find(conversation)):
            return None
        self._throttle.hurry()
        moment, recorded_ns = found
        tracker = self._new_tracker()
        tracker.start_from(moment)
        until_ns = max(recorded_ns, self.ledger.last_beat_ns()) + OUTLIVES_NS
        landed = tracker.report(lambda _: claims_since(recorded_ns), True, until_ns)
        return replace(landed, uncovered=(wording.KILLED, *landed.uncovered)) if landed.has_changes else landed

    def recovered(self, conversation: str) -> None:
        self._soon(partial(self._checkpoint.forget, conversation))

    def keep(self, changes: ChangeSet, records: Sequence[FileRecord]) -> None:
        """Save both sides of changes that are about to be committed. Raises `StoreError`. Blocks."""
        contents: dict[str, bytes] = {}
        for change, record in zip(changes.changes, records, strict=True):
            sides = ((record.before, change.before), (record.after, change.after))
            contents |= {stored.digest: state.data for stored, state in sides if stored and state}
        if sum(map(len, contents.values())) > self._store.max_bytes:
            raise StoreError("It is larger than the whole undo history may be. Raise undo.max_megabytes.")
        self._store.put(contents)
        self._store.remember({note: b"" for record in records if record.before and (note := notes.shared(record))})

    def recorded(self, landed: Landed) -> None:
        """Make room, without removing what an undo of the latest turn needs."""
        if landed.files:
            self._soon(partial(self._prune, landed))

    @property
    def problem(self) -> str:
        """Why some earlier content is held only in memory, if it is."""
        return self._store.problem

    @property
    def is_behind(self) -> bool:
        return self._store.is_behind

    def retry(self) -> None:
        self._soon(self._store.flush)

    def gaps(self) -> tuple[str, ...]:
        """Sentences on what undo does not cover in this very project."""
        return (*([wording.AT_HOME] if is_home_or_above(self.folder) else []), *self._tracker.gaps)

    def uncovered(self, path: Path) -> Iterator[tuple[str, str]]:
        """What undo would not cover if a command changed this file or folder: names, each with the reason. Blocks."""
        if not path.is_relative_to(self.folder):
            yield str(path), "outside the project"
            return
        for name, why in self._tracker.uncovered(os.path.relpath(path, self.folder) if path != self.folder else ""):
            yield name, "git's own files" if ".git" in name.split("/") else why

    def load(self, state: StoredState | None) -> FileState | None:
        """Raises `Gone` if the store does not have exactly that content. Blocks."""
        return load(self._store, state)

    def new_links(self, records: Iterable[FileRecord]) -> frozenset[Path]:
        """The hard links that came into being with these changes. Blocks."""
        return notes.new_links(self._store, records)

    def folders_of(self, landed: Landed) -> Iterable[FolderRecord]:
        """Blocks."""
        return landed.folders or notes.made_folders(self._store, landed.files)

    def was_brought(self, record: FileRecord) -> bool:
        """Whether a new file is older than the command that put it here, as after `mv` from elsewhere. Blocks."""
        return self._store.recall(notes.brought(record)) is not None

    def close(self) -> None:
        """Returns at once. Gathering stops at the next file."""
        self._throttle.stop()
        for step in (self._checkpoint.close, self._store.close, self._tracker.close):
            self._soon(step)
        self._worker.shutdown(wait=False)

    def _gather(self) -> None:
        self._tracker.gather()
        self._prune()
        self.ledger.prune(self._store.max_days)

    def _soon(self, work: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # already closed
            self._worker.submit(work)

    def _prune(self, landed: Landed | None = None) -> None:
        if landed and landed.turns != self._turn:
            self._turn, self._turn_states = landed.turns, {}
        for record in landed.files if landed else ():
            states = self._turn_states.setdefault(record.path, [])
            if states and states[-1] == record.before:
                states[-1] = record.after
            else:
                states += [record.before, record.after]

        def needed() -> Iterable[str]:
            of_turn = (
                state.digest for states in self._turn_states.values() for state in states if state and state.digest
            )
            return chain(of_turn, self._tracker.digests())

        # Another Smith's turn needs its copies too, so pruning waits for it unless the store is far over its cap.
        if self._store.prune(needed, tolerance=2 if self.ledger.others_are_working() else 1):
            self._checkpoint.save_again()
