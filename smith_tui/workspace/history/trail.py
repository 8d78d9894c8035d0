"""The snapshot from before a running command, saved so that its changes are found even if Smith is killed."""

import marshal
import os
import time
from contextlib import suppress
from typing import NamedTuple

from smith_tui.workspace.history import snapshot
from smith_tui.workspace.history.snapshot import Moment, Snapshot
from smith_tui.workspace.history.store import Store, StoreError

BEAT_SECONDS = 2
"""How often `leave` is to be called while a command runs."""
_OUTLIVES_NS = (BEAT_SECONDS + 2) * 10**9
"""A command may write this long after the last beat: Smith lived until the next, and then the warden ends it."""


class Abandoned(NamedTuple):
    before: Moment
    until_ns: int
    """What was written later is not the command's."""


class Trail:
    """A whole snapshot is saved once, and after that only the folders that differ from it. All of it blocks.

    A failure is passed over: the tracker, which writes to the same store, reports it.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._base_name = _named(os.urandom(16).hex())
        self._base: Snapshot | None = None
        self._open = ""

    def leave(self, conversation: str, before: Moment) -> None:
        base, now, values = self._base, before.folders, {}
        changed = {path: folder for path, folder in now.items() if base and base.get(path) is not folder}
        if base is None or len(changed) > 32 + len(now) // 8:
            base, changed, values = now, {}, {self._base_name: snapshot.dump(now)}
        head = self._base_name, snapshot.dump(changed), [*base.keys() - now.keys()], before.taken_ns, time.time_ns()
        with suppress(StoreError):
            self._store.remember(values | {_named(conversation): marshal.dumps(head)})
            self._base, self._open = base, _named(conversation)

    def clear(self) -> None:
        """No command runs any more."""
        if self._open:
            with suppress(StoreError):
                self._store.forget(self._open)
                self._open = ""

    def close(self) -> None:
        if self._base is not None and not self._open:
            with suppress(StoreError):
                self._store.forget(self._base_name)

    def take(self, conversation: str) -> Abandoned | None:
        """What a killed run left for this conversation. It is given only once."""
        with suppress(StoreError):
            if head := self._store.recall(_named(conversation)):
                base_name, changed, gone, taken_ns, alive_ns = marshal.loads(head)
                base = self._store.recall(base_name)
                self._store.forget(_named(conversation), base_name)
                if base:
                    folders = snapshot.load(base) | snapshot.load(changed)
                    for path in gone:
                        del folders[path]
                    return Abandoned(Moment(folders, taken_ns), alive_ns + _OUTLIVES_NS)
        return None


def _named(owner: str) -> str:
    return f"trail\0{snapshot.FORMAT}\0{owner}"
