"""The project at one moment, packed to about 100 bytes a file."""

import marshal
import struct
import sys
from array import array
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

FORMAT = f"2 {sys.implementation.cache_tag}"
"""Saved snapshots are a cache. Their stamps and their encoding both depend on the interpreter."""

_ENTRY = struct.Struct("<BIQQq32s20s")
_NO_DIGEST = bytes(32)


class Copy(IntEnum):
    """Where a file's content can be had, or why it cannot."""

    PENDING = 0
    STORED = 1
    IN_GIT = 2
    IGNORED = 3
    TOO_LARGE = 4
    OVER_CAP = 5
    UNREADABLE = 6


class Entry(NamedTuple):
    stamp: int
    """Changes whenever the file does. 0 where that cannot be relied on yet."""
    copy: int
    mode: int
    """With the bits for the type."""
    size: int
    inode: int
    modified_ns: int
    digest: bytes = _NO_DIGEST
    """While the copy is pending, that of the content last seen. It may be known where there is no copy."""
    blob: bytes = b""
    """Its name among git's objects."""

    @property
    def is_held(self) -> bool:
        return self.copy in (Copy.STORED, Copy.IN_GIT)

    @property
    def has_digest(self) -> bool:
        return self.digest != _NO_DIGEST

    def with_copy(self, copy: Copy, digest: bytes = _NO_DIGEST, blob: bytes = b"") -> "Entry":
        return Entry(self.stamp, copy, self.mode, self.size, self.inode, self.modified_ns, digest, blob)


class Folder(NamedTuple):
    """Lists of names are joined with slashes."""

    stamp: int = 0
    rules: int = 0
    """Stands for the ignore rules by which its names were sorted."""
    has_ignore_file: bool = False
    blind: str = ""
    """Why nothing is known of what it holds."""
    subfolders: str = ""
    skipped: str = ""
    """Names that exist, and of which nothing more is known."""
    names: str = ""
    stamps: bytes = b""
    entries: bytes = b""
    mode: int | None = None
    """Permission bits, where they are known."""

    @property
    def copies(self) -> bytes:
        """The `Copy` of each file."""
        return self.entries[:: _ENTRY.size]

    @property
    def weight(self) -> int:
        """What it costs to follow, counted in files."""
        return len(self.stamps) // 8 + len(split(self.skipped)) + 4 * len(split(self.subfolders))

    def files(self) -> dict[str, Entry]:
        rows = zip(split(self.names), array("q", self.stamps), _ENTRY.iter_unpack(self.entries), strict=True)
        return {name: Entry(stamp, *fields) for name, stamp, fields in rows}

    def with_files(self, files: Mapping[str, Entry]) -> "Folder":
        return self._replace(
            names="/".join(files),
            stamps=array("q", [entry.stamp for entry in files.values()]).tobytes(),
            entries=b"".join([_ENTRY.pack(*entry[1:]) for entry in files.values()]),
        )


Snapshot = dict[str, Folder]
"""By path within the project, each ending in a slash. The project itself is ""."""


def entry_at(snapshot: Snapshot, path: str) -> Entry | None:
    above, slash, name = path.rpartition("/")
    return snapshot.get(above + slash, Folder()).files().get(name)


def split(names: str) -> list[str]:
    return names.split("/") if names else []


def files_with(snapshot: Snapshot, copy: Copy) -> Iterator[str]:
    for path, folder in snapshot.items():
        if copy in (copies := folder.copies):
            yield from (path + name for name, has in zip(split(folder.names), copies, strict=True) if has == copy)


def dump(snapshot: Snapshot) -> bytes:
    return marshal.dumps({path: tuple(folder) for path, folder in snapshot.items()})


def load(data: bytes | None) -> Snapshot:
    """Every folder is to be listed afresh, since ignore rules from outside the project may have changed."""
    return (
        {path: Folder(*fields)._replace(stamp=0, rules=0) for path, fields in marshal.loads(data).items()}
        if data
        else {}
    )
