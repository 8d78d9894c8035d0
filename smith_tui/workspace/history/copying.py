"""Getting hold of the content of a snapshot's files, within an allowance."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from smith_tui.model.changes import digest
from smith_tui.workspace.disk import MAX_BYTES
from smith_tui.workspace.history.git_packs import blob_name
from smith_tui.workspace.history.snapshot import Copy, Entry, Snapshot
from smith_tui.workspace.history.store import Store, StoreError
from smith_tui.workspace.history.throttle import Throttle

MAX_COPY_BYTES = 256 * 2**20
"""At one time, so that no command waits long."""
MAX_READ_BYTES = 2 * 2**30
MAX_HASHED_BYTES = 256 * 2**20
"""Of files that get no copy. With its digest, undo can tell that such a file is as a command left it."""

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

    def __init__(
        self,
        project: Path,
        store: Store,
        max_file_bytes: int,
        throttle: Throttle,
        in_git: Callable[[bytes], bool] | None = None,
        hashing: bool = False,
    ) -> None:
        """What is `in_git` needs no copy. `hashing` takes the digests of files that get none."""
        self._root = os.path.join(project, "")
        self._store = store
        self._max_file_bytes = max_file_bytes
        self._throttle = throttle
        self._batch = Batch(store)
        self._allowance = min(store.max_bytes // 2, MAX_COPY_BYTES)
        self._for_large_files = self._allowance // 2
        self._readable = MAX_READ_BYTES
        self._in_git = in_git
        self._hashable = MAX_HASHED_BYTES if hashing else 0

    @property
    def error(self) -> str:
        return self._batch.error

    def audit(self, snapshot: Snapshot, with_git: bool) -> None:
        """Make every copy that is missing pending again. `with_git`, that includes what git no longer has."""
        for path, folder in snapshot.items():
            self._throttle.step()
            files = folder.files()
            lost = self._store.renew(entry.digest.hex() for entry in files.values() if entry.copy == Copy.STORED)
            for name, entry in files.items():
                if entry.copy == Copy.STORED and entry.digest.hex() not in lost:
                    self._charge(entry.size)
                elif entry.copy != Copy.IGNORED and (
                    entry.copy != Copy.IN_GIT or (with_git and not (self._in_git and self._in_git(entry.blob)))
                ):
                    files[name] = entry.with_copy(Copy.PENDING)
            snapshot[path] = folder.with_files(files)

    def fill(self, snapshot: Snapshot, paths: Iterable[str]) -> None:
        """Settle each pending copy in these folders."""
        for sizes in _SIZE_CLASSES:
            paths = [path for path in paths if Copy.PENDING in snapshot[path].copies]
            for path in paths:
                files = snapshot[path].files()
                for name, entry in files.items():
                    if entry.copy == Copy.PENDING and entry.size in sizes:
                        files[name] = self._hashed(path + name, self._copy(path + name, entry))
                snapshot[path] = snapshot[path].with_files(files)
        self._batch.flush()

    def _copy(self, path: str, entry: Entry) -> Entry:
        self._throttle.step()
        if entry.size > self._max_file_bytes:
            return entry.with_copy(Copy.TOO_LARGE)
        fits = self._fits(entry.size) and not self.error
        if entry.size > self._readable or not (fits or self._in_git or entry.has_digest):
            return entry.with_copy(Copy.OVER_CAP)
        self._readable -= entry.size
        data = self._read(path, entry)
        if data is None:
            return entry.with_copy(Copy.UNREADABLE)
        key = digest(data)
        if key == entry.digest.hex():
            return entry._replace(copy=Copy.IN_GIT if any(entry.blob) else Copy.STORED)
        if data and self._in_git and self._in_git(blob := blob_name(data)):
            return entry.with_copy(Copy.IN_GIT, bytes.fromhex(key), blob)
        if not fits:
            return entry.with_copy(Copy.OVER_CAP)
        self._charge(len(data))
        self._batch.add(key, data)
        return entry.with_copy(Copy.STORED, bytes.fromhex(key))

    def _hashed(self, path: str, entry: Entry) -> Entry:
        if entry.copy not in (Copy.TOO_LARGE, Copy.OVER_CAP) or not 0 < entry.size <= min(self._hashable, MAX_BYTES):
            return entry
        self._hashable -= entry.size
        try:
            with open(os.open(self._root + path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return entry._replace(digest=hashlib.file_digest(file, "sha256").digest())
        except OSError:
            return entry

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
