"""Compressed content by digest, in one SQLite file that all of a user's instances share."""

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from smith_tui.model.changes import digest
from smith_tui.model.errors import SmithError

VERSION = 1
HOUR = 3600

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


class StoreError(SmithError):
    """The store cannot be read or written."""


class Store:
    """Safe to use from any thread. The file is opened on first use."""

    def __init__(self, folder: Path, max_bytes: int, max_days: int) -> None:
        self.path = folder / "history.sqlite"
        self.max_bytes = max_bytes
        self.max_days = max_days
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def put(self, contents: Mapping[str, bytes]) -> None:
        """Save content under its digest."""
        missing = self.renew(contents)
        self._insert({key: contents[key] for key in missing})

    def get(self, key: str) -> bytes | None:
        """None if the content is gone or damaged."""
        data = self._select(key)
        if data is None or digest(data) == key:
            return data
        with self._writing() as database:  # So that the next copy takes its place.
            database.execute("DELETE FROM items WHERE key = ?", (bytes.fromhex(key),))
        return None

    def renew(self, keys: Iterable[str]) -> set[str]:
        """Count content as just used. Returns the digests that the store does not have."""
        now, update = time.time(), "UPDATE items SET used = ? WHERE key = ?"
        with self._writing() as database:
            return {key for key in keys if not database.execute(update, (now, bytes.fromhex(key))).rowcount}

    def remember(self, values: Mapping[str, bytes]) -> None:
        """Save small things by name. They age and are pruned like content."""
        self._insert({_named(name): value for name, value in values.items()})

    def recall(self, name: str) -> bytes | None:
        return self._select(_named(name))

    def forget(self, *names: str) -> None:
        with self._writing() as database:
            database.executemany("DELETE FROM items WHERE key = ?", [(bytes.fromhex(_named(name)),) for name in names])

    def prunings(self) -> int:
        """Grows whenever any instance removes content."""
        with self._reading() as database:
            return int(database.execute("SELECT count FROM prunings").fetchone()[0])

    def prune(self) -> None:
        """Remove what is past the age limit, and what was used longest ago while the store is over its cap."""
        oldest = time.time() // HOUR * HOUR - self.max_days * 24 * HOUR  # in steps, so that most rounds remove nothing
        target = self.max_bytes * 0.8 if self._size() > self.max_bytes else self.max_bytes
        removed = False
        while doomed := self._doomed(oldest, self._size() - target):
            with self._writing() as database:
                database.executemany("DELETE FROM items WHERE id = ? AND used = ?", doomed)
                database.execute("UPDATE prunings SET count = count + 1")
            removed = True
        if removed:
            with self._reading() as database:
                database.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _doomed(self, oldest: float, excess: float) -> list[tuple[int, float]]:
        doomed = []
        with self._reading() as database:
            rows = database.execute("SELECT id, used, size FROM items ORDER BY used LIMIT 2000")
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

    def _insert(self, contents: Mapping[str, bytes]) -> None:
        rows = [(bytes.fromhex(key), _compress(data)) for key, data in contents.items()]
        if not rows:
            return
        with self._writing() as database:
            for key, packed in rows:
                database.execute("DELETE FROM items WHERE key = ?", (key,))
                item = database.execute("INSERT INTO items VALUES (NULL, ?, ?, ?)", (key, len(packed), time.time()))
                database.execute("INSERT INTO data VALUES (?, ?)", (item.lastrowid, packed))

    def _select(self, key: str) -> bytes | None:
        with self._reading() as database:
            query = "SELECT zlib FROM items JOIN data USING (id) WHERE key = ?"
            row = database.execute(query, (bytes.fromhex(key),)).fetchone()
        try:
            return zlib.decompress(row[0]) if row else None
        except zlib.error:
            return b""

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._reading() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._open()
                yield self._connection
            except (OSError, sqlite3.Error) as error:
                why = error.strerror if isinstance(error, OSError) else error
                step = "Check the free space and the permissions there."
                if type(error) is sqlite3.DatabaseError:
                    step = "Delete the file to start an empty history."
                raise StoreError(f"Cannot use the undo history in {self.path}: {why}. {step}") from None

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing a descriptor drops every lock that the process has on the file, so one that exists is not opened.
        if not self.path.exists():
            os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600))
        database = sqlite3.connect(self.path, timeout=20, isolation_level=None, check_same_thread=False)
        try:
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
    for attempts_left in reversed(range(100)):
        try:
            database.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # SQLite does not wait here for another instance that is creating the store too.
            if not attempts_left or error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(0.02)
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            for statement in _SCHEMA:
                database.execute(statement)


def _named(name: str) -> str:
    """Shorter than a digest, so that no content can have this key."""
    return digest(os.fsencode(name))[:40]


def _compress(data: bytes) -> bytes:
    middle = data[len(data) // 2 :][:4096] if len(data) > 65_536 else b""
    already_compressed = middle and len(zlib.compress(middle, 1)) > 0.95 * len(middle)
    return zlib.compress(data, 0 if already_compressed else 1)
