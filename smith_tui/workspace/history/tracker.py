"""Keeps the snapshot of one project up to date. It blocks, and all that changes it runs on one thread."""

import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from smith_tui.model.events import Landed
from smith_tui.workspace import git
from smith_tui.workspace.history import scan, snapshot, wording
from smith_tui.workspace.history.claims import Claims
from smith_tui.workspace.history.comparing import Changed, compare
from smith_tui.workspace.history.copying import Copier
from smith_tui.workspace.history.crash_checkpoint import Moment
from smith_tui.workspace.history.git_packs import Packs
from smith_tui.workspace.history.git_state import GitWatcher
from smith_tui.workspace.history.reporting import Report
from smith_tui.workspace.history.scope import Scopes
from smith_tui.workspace.history.snapshot import Copy, Snapshot, entry_at
from smith_tui.workspace.history.store import Store
from smith_tui.workspace.history.throttle import Throttle

SMALL_PROJECT_BYTES = 8 * 2**20
"""Up to this size a project is copied even where git has it, which also outlasts a kill during `rm -rf .git`."""


class Tracker:
    def __init__(self, project: Path, store: Store, max_file_bytes: int, throttle: Throttle) -> None:
        self._project = project
        self._store = store
        self._max_file_bytes = max_file_bytes
        self._throttle = throttle
        self._scopes = Scopes(project, store.path.parent)
        self._packs = Packs(project)
        self._git = GitWatcher(project)
        self._snapshot: Snapshot = {}
        self._taken_ns = 0
        self._room = scan.MAX_FILES
        self._prunings: int | None = None
        self._error = ""
        self.gaps: tuple[str, ...] = ()
        """Sentences on what the snapshot lacks."""

    @property
    def moment(self) -> Moment:
        return Moment(self._snapshot, self._taken_ns, self._git.state)

    def start_from(self, moment: Moment) -> None:
        self._snapshot, self._taken_ns, self._git.state = moment
        self._room -= sum(folder.weight for folder in self._snapshot.values())
        self._scopes.follow(git.tracked_but_ignored(self._project))

    def gather(self) -> None:
        """Take the first snapshot. Only files that changed since the last run are read."""
        name = f"snapshot\0{snapshot.FORMAT}\0{self._project}"
        self.start_from(Moment(snapshot.load(self._store.recall(name)), 0))
        self._scan(sticky=False)
        self._git.look(None)
        if self._is_large():
            self._packs.hold()
        self._audit(with_git=True)
        if len(data := snapshot.dump(self._snapshot)) < self._store.max_bytes // 8:
            self._store.remember({name: data})

    def catch_up(self) -> None:
        """Take in what changed while nothing was watched."""
        changed = self._scan(sticky=False)
        self._git.look(None)
        if not self.repair():
            self._copy(changed)

    def report(self, claims_since: Callable[[int], Claims], has_claims: bool, until_ns: float = math.inf) -> Landed:
        """What changed since the last look, less what is on record already."""
        old, since_ns = self._snapshot, self._taken_ns
        changed = self._scan(sticky=True)
        moved = self._git.look(since_ns, until_ns)
        if not (changed or moved or has_claims or len(old) != len(self._snapshot)):
            return Landed((), "command")
        self._copy(changed, hashing=True)
        found, claims = compare(old, self._snapshot, changed, until_ns), claims_since(since_ns)
        found.files += self._changed_back(claims.own_paths - {str(self._project / each.path) for each in found.files})
        landed = Report(self._project, self._store, self._packs, self._max_file_bytes, since_ns).make(found, claims)
        if all(record in claims.git for record in moved if record.before != record.after):
            moved = ()
        uncovered = (*landed.uncovered, self._error) if self._error and landed.files else landed.uncovered
        return replace(landed, git=moved, uncovered=uncovered)

    def repair(self) -> bool:
        """Replace copies that were pruned or never saved. Returns whether there may have been any."""
        if needed := bool(self._error) or self._prunings != self._store.prunings():
            self._audit()
        return needed

    def digests(self) -> Iterator[str]:
        """Of the snapshot's copies, smallest first, as far as half the history's cap."""
        entries = (entry for folder in self._snapshot.values() for entry in folder.files().values())
        room = self._store.max_bytes // 2
        for size, key in sorted({(entry.size, entry.digest) for entry in entries if entry.copy == Copy.STORED}):
            if (room := room - size) >= 0:
                yield key.hex()

    def uncovered(self, path: str) -> Iterator[tuple[str, str]]:
        """What undo would not cover at or below a path in the project, and why. Safe on any thread."""
        if path and self._is_ignored(path):
            yield path, "ignored"
            return
        prefix, folders = f"{path}/".lstrip("/"), self._snapshot
        entries = [(path, entry)] if (entry := entry_at(folders, path)) else []
        for name, folder in list(folders.items()):
            if name.startswith(prefix):
                yield from ((name + skipped, "ignored") for skipped in snapshot.split(folder.skipped))
                yield from [(name, folder.blind)] if folder.blind else ()
                entries += [(name + file, entry) for file, entry in folder.files().items() if not entry.is_held]
        for name, entry in entries:
            if not entry.is_held and entry.copy != Copy.PENDING:
                yield name, wording.why_no_copy(entry.copy, self._max_file_bytes)

    def close(self) -> None:
        self._packs.close()

    def _is_ignored(self, path: str) -> bool:
        scope, names = self._scopes.enter(None, "", None), path.split("/")
        for depth in range(1, len(names) + 1):
            part = "/".join(names[:depth])
            if self._scopes.ignores(scope, part, depth < len(names) or os.path.isdir(self._project / part)):
                return True
            scope = self._scopes.enter(scope, f"{part}/", None)
        return False

    def _is_large(self) -> bool:
        room = min(SMALL_PROJECT_BYTES, self._store.max_bytes // 8)
        for folder in self._snapshot.values():
            sizes = (entry.size for entry in folder.files().values() if entry.copy != Copy.IGNORED)
            if (room := room - sum(size for size in sizes if size <= self._max_file_bytes)) < 0:
                return True
        return False

    def _changed_back(self, paths: set[str]) -> Iterator[Changed]:
        """Of the files that Smith wrote, those that are as they were before it did."""
        for path in sorted(paths):
            if (inside := path.removeprefix(os.path.join(self._project, ""))) != path:
                entry = entry_at(self._snapshot, inside)
                if (entry and entry.is_held) or not os.path.lexists(path):
                    yield Changed(inside, entry, entry)

    def _scan(self, sticky: bool) -> list[str]:
        started = time.time_ns()
        one_pass = scan.Scan(self._project, self._scopes, self._snapshot, self._room, sticky, self._throttle)
        one_pass.run()
        self._snapshot, self._room, self._taken_ns = one_pass.new, one_pass.room, started
        return one_pass.changed

    def _audit(self, with_git: bool = False) -> None:
        self._error, self._prunings = "", self._store.prunings()
        with self._packs.lookup() as in_git:
            copier = Copier(self._project, self._store, self._max_file_bytes, self._throttle, in_git)
            copier.audit(self._snapshot, with_git)
            self._fill(copier, list(self._snapshot))

    def _copy(self, folders: list[str], hashing: bool = False) -> None:
        if folders:
            self._fill(Copier(self._project, self._store, self._max_file_bytes, self._throttle, None, hashing), folders)

    def _fill(self, copier: Copier, folders: list[str]) -> None:
        copier.fill(self._snapshot, folders)
        self._error = self._error or copier.error
        failure = f"Commands may not be undoable. {self._error}"
        self.gaps = (failure,) if self._error else tuple(wording.gaps(self._snapshot, self._max_file_bytes))
