"""Compressed content by digest, in one SQLite file that all of a user's instances share."""

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from smith_tui.model.changes import digest
from smith_tui.model.errors import SmithError

VERSION = 1
HOUR = 3600
MAX_UNSAVED_BYTES = 128 * 2**20
BRIEF_LOCK_SECONDS = 3
"""Another instance may hold the file for this long without the user being told."""

# Times of use have a table of their own, since updating a row rewrites all of it.
_SCHEMA = (
    "CREATE TABLE items (id INTEGER PRIMARY KEY, key BLOB UNIQUE NOT NULL, size INTEGER NOT NULL, used REAL NOT NULL)",
    "CREATE TABLE data (id INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE, zlib BLOB NOT NULL)",
    "CREATE INDEX items_by_use ON items (used)",
    "CREATE TABLE prunings (count INTEGER NOT NULL)",
    "INSERT INTO prunings VALUES (0)",
    f"PRAGMA user_version = {VERSION}",
)
_ROW_BYTES = 120
_WAIT_SECONDS, _WAIT_AT_CLOSE_SECONDS = 0.25, 15


class StoreError(SmithError):
    """The store cannot be read or written."""


class Store:
    """Safe to use from any thread. The file is opened on first use.

    What cannot be written, because the disk is full or the file is locked, waits in memory and is served from there.
    """

    def __init__(self, folder: Path, max_bytes: int, max_days: int) -> None:
        self.path = folder / "history.sqlite"
        self.max_bytes = max_bytes
        self.max_days = max_days
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._unsaved: dict[str, bytes | None] = {}
        """Compressed. None stands for a removal."""
        self._used: set[str] = set()
        self._failure = ""
        self._locked_since: float | None = None

    @property
    def is_behind(self) -> bool:
        return bool(self._failure)

    @property
    def problem(self) -> str:
        """Why some content is only in memory. Empty while that may be no more than another instance's write."""
        since = self._locked_since
        return "" if since is not None and time.monotonic() - since < BRIEF_LOCK_SECONDS else self._failure

    def put(self, contents: Mapping[str, bytes]) -> None:
        """Save content under its digest. Raises `StoreError` if it fits neither on the disk nor in memory."""
        packed = {key: _compress(contents[key]) for key in self._missing(contents)}
        with self._lock:
            self._queue(packed)
            if packed and sum(len(data or b"") for data in self._unsaved.values()) > MAX_UNSAVED_BYTES:
                self._unsaved = {key: data for key, data in self._unsaved.items() if key not in packed}
                raise StoreError(self._failure)

    def get(self, key: str) -> bytes | None:
        """None if the content is gone or damaged."""
        data = self._select(key)
        if data is None or digest(data) == key:
            return data
        self._queue({key: None})  # So that the next copy takes its place.
        return None

    def renew(self, keys: Iterable[str]) -> set[str]:
        """Count content as just used. Returns the digests that the store does not have."""
        missing = self._missing(keys)
        self.flush()
        return missing

    def remember(self, values: Mapping[str, bytes | None]) -> None:
        """Save small things by name, or with None remove them. They age and are pruned like content."""
        self._queue({_named(name): None if value is None else _compress(value) for name, value in values.items()})

    def recall(self, name: str) -> bytes | None:
        try:
            return self._select(_named(name))
        except StoreError:
            return None

    def flush(self, wait: float | None = None) -> None:
        """Write what waits, if that is possible now. After one failure, it no longer waits for a lock."""
        with self._lock:
            try:
                if self._unsaved or self._used:
                    self._write((0 if self._failure else _WAIT_SECONDS) if wait is None else wait)
                self._failure, self._locked_since = "", None
            except StoreError as error:
                is_locked = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                self._failure = str(error)
                self._locked_since = (self._locked_since or time.monotonic()) if is_locked else None

    def prunings(self) -> int | None:
        """Grows whenever any instance removes content."""
        with suppress(StoreError), self._reading() as database:
            return int(database.execute("SELECT count FROM prunings").fetchone()[0])
        return None

    def prune(self, needed: Callable[[], Iterable[str]] = tuple, tolerance: float = 1) -> bool:
        """Remove what is past the age limit, and what was used longest ago while the store is over its cap.

        The `needed` content stays, even if that passes the cap. Returns whether anything was removed.
        """
        now, removed = time.time(), False
        oldest = now // HOUR * HOUR - self.max_days * 24 * HOUR  # in steps, so that most rounds remove nothing
        with suppress(StoreError):  # The next write reports it.
            target = self.max_bytes * 0.8 if self._size() > self.max_bytes * tolerance else self.max_bytes * tolerance
            if self._doomed(oldest, now, self._size() - target):
                self.renew(needed())
            while not self._failure and (doomed := self._doomed(oldest, now, self._size() - target)):
                with self._writing(_WAIT_SECONDS) as database:
                    database.executemany("DELETE FROM items WHERE id = ? AND used = ?", doomed)
                    database.execute("UPDATE prunings SET count = count + 1")
                removed = True
            if removed:
                with self._reading() as database:
                    database.execute("PRAGMA wal_checkpoint(PASSIVE)")
        return removed

    def close(self) -> None:
        """Waits a while for a lock, if content would otherwise be lost."""
        with self._lock:
            self.flush(_WAIT_AT_CLOSE_SECONDS if any(len(key) == 64 for key in self._unsaved) else 0)
            self._disconnect()

    def _missing(self, keys: Iterable[str]) -> set[str]:
        with self._lock:
            wanted = {key for key in keys if not self._unsaved.get(key)}
            with suppress(StoreError), self._reading() as database:
                query = "SELECT 1 FROM items WHERE key = ?"
                found = {key for key in wanted if database.execute(query, (bytes.fromhex(key),)).fetchone()}
                found -= self._unsaved.keys()
                self._used |= found
                return wanted - found
            return wanted

    def _queue(self, packed: Mapping[str, bytes | None]) -> None:
        with self._lock:
            self._unsaved |= packed
            self.flush()

    def _write(self, wait: float) -> None:
        now = time.time()
        with self._writing(wait) as database:
            database.executemany(
                "UPDATE items SET used = ? WHERE key = ?", ((now, bytes.fromhex(k)) for k in self._used)
            )
            for name, packed in self._unsaved.items():
                database.execute("DELETE FROM items WHERE key = ?", (key := bytes.fromhex(name),))
                if packed is not None:
                    row = database.execute(
                        "INSERT INTO items VALUES (NULL, ?, ?, ?)", (key, len(packed), now)
                    ).lastrowid
                    database.execute("INSERT INTO data VALUES (?, zeroblob(?))", (row, len(packed)))
                    with database.blobopen("data", "zlib", row or 0) as blob:  # An INSERT would copy it twice.
                        blob.write(packed)
        self._unsaved, self._used = {}, set()

    def _doomed(self, oldest: float, newest: float, excess: float) -> list[tuple[int, float]]:
        doomed = []
        with self._reading() as database:
            rows = database.execute(
                "SELECT id, used, size FROM items WHERE used < ? ORDER BY used LIMIT 2000", [newest]
            )
            for row, used, size in rows:
                if used >= oldest and excess <= 0:
                    break
                doomed.append((row, used))
                excess -= size + _ROW_BYTES
            rows.close()
        return doomed

    def _size(self) -> int:
        with self._reading() as database:
            return int(
                database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
            )

    def _select(self, key: str) -> bytes | None:
        with self._lock:
            if key in self._unsaved:
                packed = self._unsaved[key]
            else:
                with self._reading() as database:
                    query = "SELECT zlib FROM items JOIN data USING (id) WHERE key = ?"
                    (packed,) = database.execute(query, (bytes.fromhex(key),)).fetchone() or (None,)
        try:
            return None if packed is None else zlib.decompress(packed)
        except zlib.error:
            return b""

    @contextmanager
    def _writing(self, wait: float) -> Iterator[sqlite3.Connection]:
        with self._reading() as database, database:
            database.execute(f"PRAGMA busy_timeout = {wait * 1000:.0f}")
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            alone = False
            try:
                try:
                    self._connection = self._connection or self._open(alone)
                except sqlite3.OperationalError as error:
                    # A full disk has no room for the file that connections share. One that is alone needs none.
                    if not (alone := error.sqlite_errorcode == sqlite3.SQLITE_IOERR_SHMSIZE):
                        raise
                    self._connection = self._open(alone)
                yield self._connection
            except (OSError, sqlite3.Error) as error:
                why = error.strerror if isinstance(error, OSError) else error
                step = "Check the free space and the permissions there."
                if type(error) is sqlite3.DatabaseError:
                    step = "Delete the file to start an empty history."
                elif getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                    step = "Another program holds it."
                raise StoreError(f"Cannot use the undo history in {self.path}: {why}. {step}") from error
            finally:
                if alone:
                    self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self, alone: bool) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing a descriptor drops every lock that the process has on the file, so one that exists is not opened.
        if not self.path.exists():
            os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600))
        wait = 0 if self._failure else _WAIT_SECONDS
        database = sqlite3.connect(self.path, timeout=wait, isolation_level=None, check_same_thread=False)
        try:
            database.execute(f"PRAGMA locking_mode = {'EXCLUSIVE' if alone else 'NORMAL'}")
            _prepare(database)
            if database.execute("PRAGMA user_version").fetchone()[0] != VERSION:
                raise StoreError(f"A newer Smith wrote the undo history in {self.path}. Upgrade, or delete the file.")
        except BaseException:
            database.close()
            raise
        return database


def _prepare(database: sqlite3.Connection) -> None:
    database.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 1000000")
    if database.execute("PRAGMA user_version").fetchone()[0]:
        return
    database.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            for statement in _SCHEMA:
                database.execute(statement)


def _named(name: str) -> str:
    """Shorter than a digest, so that no content can have this key."""
    return digest(os.fsencode(name))[:40]


def _compress(data: bytes) -> bytes:
    middle = data[len(data) // 2 : len(data) // 2 + 4096] if len(data) > 65_536 else b""
    already_compressed = middle and len(zlib.compress(middle, 1)) > 0.95 * len(middle)
    return zlib.compress(data, 0 if already_compressed else 1)
