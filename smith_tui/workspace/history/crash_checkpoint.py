"""The project as it was at the last look, saved so that a command's changes are found even if Smith is killed."""

import marshal
import os
import sys
from typing import Any, NamedTuple

from smith_tui.workspace.history import snapshot
from smith_tui.workspace.history.git_state import GitState
from smith_tui.workspace.history.snapshot import Snapshot
from smith_tui.workspace.history.store import Store

_FIRST_FORMAT = f"1 {sys.implementation.cache_tag}"


class Moment(NamedTuple):
    folders: Snapshot
    taken_ns: int
    """When the pass over them was begun."""
    git: GitState | None = None


class CrashCheckpoint:
    """A whole snapshot is saved once, and after that only the folders that differ from it. All of it blocks."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._base_name = _named(os.urandom(16).hex())
        self._base: Snapshot | None = None
        self._saved: tuple[str, Moment, int] | None = None

    def save(self, conversation: str, moment: Moment, recorded_ns: int) -> None:
        """`recorded_ns`: what was recorded until then is a part of `moment`."""
        base, now, values = self._base, moment.folders, {}
        changed = {path: folder for path, folder in now.items() if base and base.get(path) is not folder}
        if base is None or len(changed) > 32 + len(now) // 8:
            base, changed, values = dict(now), {}, {self._base_name: snapshot.dump(now)}
        gone, git = [*base.keys() - now.keys()], moment.git or ()
        head: Any = self._base_name, snapshot.dump(changed), gone, moment.taken_ns, recorded_ns, *git
        self._base, self._saved = base, (conversation, moment, recorded_ns)
        self._store.remember(values | {_named(conversation): marshal.dumps(head)})

    def save_again(self) -> None:
        """What was saved may have been pruned."""
        self._base = None
        if self._saved:
            self.save(*self._saved)

    def clear(self) -> None:
        """No command runs any more."""
        if self._saved:
            self._store.remember({_named(self._saved[0]): None})
            self._saved = None

    def close(self) -> None:
        if self._base is not None and not self._saved:
            self._store.remember({self._base_name: None})

    def find(self, conversation: str) -> tuple[Moment, int] | None:
        """What a killed run left for this conversation, and its `recorded_ns`."""
        for name in (_named(conversation), _named(conversation, _FIRST_FORMAT)):
            if head := self._store.recall(name):
                base_name, changed, gone, taken_ns, recorded_ns, *git = marshal.loads(head)
                if base := self._store.recall(base_name):
                    folders = snapshot.load(base) | snapshot.load(changed)
                    for path in gone:
                        del folders[path]
                    return Moment(folders, taken_ns, GitState(*git) if git else None), recorded_ns
        return None

    def forget(self, conversation: str) -> None:
        for name in (_named(conversation), _named(conversation, _FIRST_FORMAT)):
            if head := self._store.recall(name):
                self._store.remember({name: None, marshal.loads(head)[0]: None})


def _named(owner: str, version: str = snapshot.FORMAT) -> str:
    return f"trail\0{version}\0{owner}"
