"""Getting hold of the content of a snapshot's files, within an allowance."""

import os
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from smith_tui.model.changes import digest
from smith_tui.workspace.history.git import Blobs, blob_name, indexed_blobs
from smith_tui.workspace.history.pace import Pace
from smith_tui.workspace.history.snapshot import Copy, Entry, Snapshot
from smith_tui.workspace.history.store import Store, StoreError

MAX_COPY_BYTES = 256 * 2**20
"""At one time, so that no command waits long."""
MAX_READ_BYTES = 2 * 2**30
SMALL_PROJECT_BYTES = 8 * 2**20
"""Up to this size a project is copied even where git has it, and so survives `rm -rf .git`."""

_SIZE_CLASSES = (range(2**17), range(2**17, 2**20), range(2**20, 2**64))
_FILE_OVERHEAD = 200
_BATCH_BYTES = 2**20


class Batch:
    """Content on its way into the store. The first failure is kept, and ends the saving."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._contents: dict[str, bytes] = {}
        self._bytes = 0
        self.error = ""

    def add(self, key: str, data: bytes) -> None:
        self._contents[key] = data
        self._bytes += len(data) + _FILE_OVERHEAD
        if self._bytes > _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        try:
            if self._contents and not self.error:
                self._store.put(self._contents)
        except StoreError as error:
            self.error = str(error)
        self._contents, self._bytes = {}, 0


class Copier:
    """One round of copying. Small files go first, so that data never crowds out source code."""

    def __init__(self, project: Path, store: Store, max_file_bytes: int, pace: Pace) -> None:
        self._project = project
        self._root = os.path.join(project, "")
        self._store = store
        self._max_file_bytes = max_file_bytes
        self._pace = pace
        self._batch = Batch(store)
        self._allowance = min(store.max_bytes // 2, MAX_COPY_BYTES)
        self._for_large_files = self._allowance // 2
        self._readable = MAX_READ_BYTES
        self._blobs = Blobs()

    @property
    def error(self) -> str:
        return self._batch.error

    def audit(self, snapshot: Snapshot, with_git: bool) -> None:
        """Make every copy that is missing pending again. `with_git`, git's objects can stand in for copies."""
        total, blobs = 0, cache(lambda: indexed_blobs(self._project))
        for path, folder in snapshot.items():
            files = folder.files()
            lost = self._lost(entry.digest.hex() for entry in files.values() if entry.copy == Copy.STORED)
            for name, entry in files.items():
                total += entry.size if entry.copy != Copy.IGNORED and entry.size <= self._max_file_bytes else 0
                if entry.copy == Copy.STORED and entry.digest.hex() not in lost:
                    self._charge(entry.size)
                elif entry.copy != Copy.IGNORED and (
                    entry.copy != Copy.IN_GIT or (with_git and entry.blob not in blobs())
                ):
                    files[name] = entry.with_copy(Copy.PENDING)
            snapshot[path] = folder.with_files(files)
        if with_git and total > min(SMALL_PROJECT_BYTES, self._store.max_bytes // 8):
            self._blobs = blobs()

    def fill(self, snapshot: Snapshot, paths: Iterable[str]) -> None:
        """Settle each pending copy in these folders."""
        for sizes in _SIZE_CLASSES:
            paths = [path for path in paths if Copy.PENDING in snapshot[path].copies]
            for path in paths:
                files = snapshot[path].files()
                for name, entry in files.items():
                    if entry.copy == Copy.PENDING and entry.size in sizes:
                        files[name] = self._copy(path + name, entry)
                snapshot[path] = snapshot[path].with_files(files)
        self._batch.flush()

    def _lost(self, keys: Iterable[str]) -> set[str]:
        self._pace.step()
        wanted = set(keys)
        try:
            return self._store.renew(wanted) if wanted and not self.error else wanted
        except StoreError as error:
            self._batch.error = str(error)
            return wanted

    def _copy(self, path: str, entry: Entry) -> Entry:
        self._pace.step()
        if entry.size > self._max_file_bytes:
            return entry.with_copy(Copy.TOO_LARGE)
        fits = self._fits(entry.size) and not self.error
        if entry.size > self._readable or not (fits or self._blobs or entry.has_digest):
            return entry.with_copy(Copy.OVER_CAP)
        self._readable -= entry.size
        data = self._read(path, entry)
        if data is None:
            return entry.with_copy(Copy.UNREADABLE)
        key = digest(data)
        if key == entry.digest.hex():
            return entry._replace(copy=Copy.IN_GIT if any(entry.blob) else Copy.STORED)
        # An empty file's name is in the index even where the object was never written.
        if data and self._blobs and (blob := blob_name(data)) in self._blobs:
            return entry.with_copy(Copy.IN_GIT, bytes.fromhex(key), blob)
        if not fits:
            return entry.with_copy(Copy.OVER_CAP)
        self._charge(len(data))
        self._batch.add(key, data)
        return entry.with_copy(Copy.STORED, bytes.fromhex(key))

    def _read(self, path: str, entry: Entry) -> bytes | None:
        """With few system calls and no `Path`, since a first start reads every file."""
        try:
            if stat.S_ISLNK(entry.mode):
                return os.readlink(os.fsencode(self._root + path))
            descriptor = os.open(self._root + path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                data = os.read(descriptor, entry.size + 1)
                while len(data) != entry.size and (more := os.read(descriptor, _BATCH_BYTES)):
                    if len(data := data + more) > self._max_file_bytes:
                        return None
                return data
            finally:
                os.close(descriptor)
        except OSError:
            return None

    def _fits(self, size: int) -> bool:
        return size + _FILE_OVERHEAD <= self._allowance and (
            size not in _SIZE_CLASSES[-1] or size <= self._for_large_files
        )

    def _charge(self, size: int) -> None:
        self._allowance -= size + _FILE_OVERHEAD
        if size in _SIZE_CLASSES[-1]:
            self._for_large_files -= size
