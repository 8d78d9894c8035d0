"""Reading from the repository that the project is in, without writing to it or running what it configures."""

import hashlib
import os
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

# These two commands apply no filters. That leaves the file system monitor, and the fetch of a missing object.
_GIT = ("git", "--no-pager", "--no-optional-locks", "--no-replace-objects", "-c", "core.fsmonitor=")
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


class Blobs:
    """The objects that the index names. Packed, they take a quarter of the memory of a set."""

    def __init__(self, names: Iterable[bytes] = ()) -> None:
        self._buckets: dict[int, bytearray] = defaultdict(bytearray)
        for name in names:
            self._buckets[_bucket(name)] += name

    def __bool__(self) -> bool:
        return bool(self._buckets)

    def __contains__(self, name: bytes) -> bool:
        return name in self._buckets.get(_bucket(name), b"")


def blob_name(data: bytes) -> bytes:
    """What git calls exactly these bytes. A file that git converts on the way has another name in the index."""
    name = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    name.update(data)
    return name.digest()


def indexed_blobs(folder: Path) -> Blobs:
    return Blobs(bytes.fromhex(row.split(b" ", 2)[1].decode()) for row in _list(folder, "--stage"))


def tracked_but_ignored(folder: Path) -> list[str]:
    return [os.fsdecode(row) for row in _list(folder, "--cached", "--ignored", "--exclude-standard")]


def read_blobs(folder: Path, names: Iterable[bytes]) -> Iterator[bytes]:
    """The content of those objects that git still has."""
    with suppress(OSError), _git(folder, "cat-file", "--batch") as (requests, replies):
        for name in names:
            os.write(requests.fileno(), name.hex().encode() + b"\n")
            match replies.readline().split():
                case [_, _, size]:
                    yield replies.read(int(size))
                    replies.read(1)


def _bucket(name: bytes) -> int:
    return name[0] << 4 | name[1] >> 4


def _list(folder: Path, *options: str) -> Iterator[bytes]:
    if not any(os.path.lexists(each / ".git") for each in (folder, *folder.parents)):
        return
    with suppress(OSError), _git(folder, "ls-files", "-z", *options) as (_, output):
        rest = b""
        while chunk := output.read(65_536):
            *rows, rest = (rest + chunk).split(b"\0")
            yield from rows


@contextmanager
def _git(folder: Path, *arguments: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    with subprocess.Popen(
        (*_GIT, *arguments),
        cwd=folder,
        env=environment | _NO_FETCHING,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        assert process.stdin
        assert process.stdout
        try:
            yield process.stdin, process.stdout
        finally:
            process.kill()
