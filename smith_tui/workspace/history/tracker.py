"""Keeps the snapshot of one project up to date. Everything here blocks, and runs on one thread."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from smith_tui.model.changes import FileRecord
from smith_tui.workspace.history import git, snapshot, survey, wording
from smith_tui.workspace.history.comparing import compare
from smith_tui.workspace.history.copying import Copier
from smith_tui.workspace.history.pace import Pace
from smith_tui.workspace.history.reporting import Report, Tracked
from smith_tui.workspace.history.scope import Scopes
from smith_tui.workspace.history.snapshot import Moment, Snapshot
from smith_tui.workspace.history.store import Store, StoreError


class Tracker:
    def __init__(self, project: Path, store: Store, max_file_bytes: int, pace: Pace) -> None:
        self._project = project
        self._store = store
        self._max_file_bytes = max_file_bytes
        self._pace = pace
        self._scopes = Scopes(project, store.path.parent)
        self._snapshot: Snapshot = {}
        self._taken_ns = 0
        self._room = survey.MAX_FILES
        self._prunings: int | None = None
        self._error = ""
        self.gaps: tuple[str, ...] = ()
        """Sentences on what the snapshot lacks."""

    @property
    def moment(self) -> Moment:
        return Moment(dict(self._snapshot), self._taken_ns)

    def start_from(self, moment: Moment) -> None:
        self._snapshot, self._taken_ns = moment
        self._room -= sum(folder.weight for folder in self._snapshot.values())
        self._scopes.follow(git.tracked_but_ignored(self._project))

    def gather(self) -> None:
        """Take the first snapshot. Only files that changed since the last run are read."""
        name, saved = f"snapshot\0{snapshot.FORMAT}\0{self._project}", None
        with suppress(StoreError):
            saved = self._store.recall(name)
        self.start_from(Moment(snapshot.load(saved), 0))
        del saved
        self._survey(sticky=False)
        self._audit(with_git=True)
        with suppress(StoreError):
            if len(data := snapshot.dump(self._snapshot)) < self._store.max_bytes // 8:
                self._store.remember({name: data})

    def catch_up(self) -> None:
        """Take in what changed outside any command, and replace copies that were pruned or never saved."""
        changed = self._survey(sticky=False)
        if self._error or self._prunings != self._count_prunings():
            self._audit()
        else:
            self._copy(self._copier(), changed)

    def report(self, edits: Mapping[str, FileRecord], until_ns: float = math.inf) -> Tracked:
        """What changed since the last snapshot."""
        old, since_ns = self._snapshot, self._taken_ns
        changed = self._survey(sticky=True)
        if not changed and len(old) == len(self._snapshot):
            return Tracked()
        self._copy(self._copier(), changed)
        found = compare(old, self._snapshot, changed, until_ns)
        tracked = Report(self._project, self._store, self._max_file_bytes, found, since_ns).make(edits)
        return tracked + Tracked((), (self._error,)) if self._error and tracked.files else tracked

    def _survey(self, sticky: bool) -> list[str]:
        started = time.time_ns()
        one_pass = survey.Survey(self._project, self._scopes, self._snapshot, self._room, sticky, self._pace)
        one_pass.run()
        self._snapshot, self._room, self._taken_ns = one_pass.new, one_pass.room, started
        return one_pass.changed

    def _audit(self, with_git: bool = False) -> None:
        self._error, self._prunings = "", self._count_prunings()
        copier = self._copier()
        copier.audit(self._snapshot, with_git)
        self._copy(copier, list(self._snapshot))

    def _copy(self, copier: Copier, folders: list[str]) -> None:
        if folders:
            copier.fill(self._snapshot, folders)
            self._error = self._error or copier.error
            failure = f"Commands may not be undoable. {self._error}"
            self.gaps = (failure,) if self._error else tuple(wording.gaps(self._snapshot, self._max_file_bytes))

    def _copier(self) -> Copier:
        return Copier(self._project, self._store, self._max_file_bytes, self._pace)

    def _count_prunings(self) -> int | None:
        try:
            return self._store.prunings()
        except StoreError as error:
            self._error = str(error)
            return None
