"""The index on disk: which passages each file has, and a vector for each passage. It holds no source text."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smith_tui.api import ToolError

Vectors = NDArray[np.float32]
"""One row for each text, of length 1."""

VERSION = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS chunks (
    path TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, key BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS chunks_by_path ON chunks (path);
PRAGMA user_version = {VERSION};
"""
_NUMBER = "<f2"
_ROWS = 4096
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Damaged(ToolError):
    """The index has been removed, and can be built again."""


class Entry(NamedTuple):
    path: str
    stamp: str
    """Differs once the file has changed."""
    chunks: Sequence[tuple[int, int, bytes]]
    """First line, last line, and the key of the vector."""


class Hit(NamedTuple):
    score: float
    path: str
    first: int
    last: int


class Store:
    """Blocking. Each method is one transaction on a connection of its own, so any thread or process may call it."""

    def __init__(self, folder: Path, model: str) -> None:
        self.path = folder / f"index-{VERSION}-{model}.sqlite"

    def stamps(self) -> dict[str, str]:
        with self._open() as database:
            return dict(database.execute("SELECT path, stamp FROM files"))

    def lacking(self, keys: Iterable[bytes]) -> list[bytes]:
        with self._open() as database:
            return [
                key for key in keys if not database.execute("SELECT 1 FROM vectors WHERE key = ?", [key]).fetchone()
            ]

    def add_vectors(self, keys: Sequence[bytes], vectors: Vectors) -> None:
        rows = zip(keys, (row.astype(_NUMBER).tobytes() for row in vectors), strict=True)
        with self._open() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def put(self, entries: Iterable[Entry]) -> None:
        with self._open() as database:
            for path, stamp, chunks in entries:
                database.execute("DELETE FROM chunks WHERE path = ?", [path])
                database.execute("INSERT OR REPLACE INTO files VALUES (?, ?)", [path, stamp])
                database.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?)", [(path, *chunk) for chunk in chunks])

    def prune(self, gone: Iterable[str]) -> None:
        """Forget these files, and the vectors that no file needs."""
        paths = [(path,) for path in gone]
        with self._open() as database:
            database.executemany("DELETE FROM files WHERE path = ?", paths)
            database.executemany("DELETE FROM chunks WHERE path = ?", paths)
            database.execute("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM chunks)")
            # Another Smith in this project may have pruned a vector just before its file was put.
            database.execute(
                "UPDATE files SET stamp = '' WHERE path IN "
                "(SELECT path FROM chunks WHERE key NOT IN (SELECT key FROM vectors))"
            )

    def nearest(self, query: Vectors, is_wanted: Callable[[str], bool], limit: int) -> list[Hit]:
        best: list[Hit] = []
        with self._open() as database:
            cursor = database.execute("SELECT path, first, last, vector FROM chunks JOIN vectors USING (key)")
            while batch := cursor.fetchmany(_ROWS):
                rows = [row for row in batch if is_wanted(row[0])]
                if any(len(row[3]) != query.size * np.dtype(_NUMBER).itemsize for row in rows):
                    raise self._discard("its vectors are not of the model's size")
                vectors = np.frombuffer(b"".join(row[3] for row in rows), _NUMBER).reshape(-1, query.size)
                scores = (vectors.astype(np.float32) * query).sum(axis=1)
                best += [Hit(float(scores[at]), *rows[at][:3]) for at in np.argsort(-scores)[:limit]]
        return sorted(best, key=lambda hit: (-hit.score, hit.path, hit.first))[:limit]

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with contextlib.closing(sqlite3.connect(self.path, timeout=10)) as database, database:
                database.execute("PRAGMA secure_delete = ON")
                if (version := database.execute("PRAGMA user_version").fetchone()[0]) == 0:
                    database.executescript(_SCHEMA)
                elif version != VERSION:
                    raise self._discard(f"it is in format {version}")
                yield database
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                raise self._discard(str(error)) from None
            raise ToolError(f"Cannot use the index {self.path}: {error}.") from None

    def _discard(self, why: str) -> Damaged:
        self.path.unlink(missing_ok=True)
        return Damaged(f"The index {self.path} was unusable ({why}), so it was removed.")
