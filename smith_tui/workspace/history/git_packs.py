"""git's packs, held open so that their content can stand in for copies, whatever a command does to `.git`."""

import hashlib
import mmap
import os
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from smith_tui.workspace import git

_MAX_PACKS = 32
_INDEX_HEADER = b"\xfftOc\0\0\0\2"
_NAMES_AT, _NAME_BYTES = 8 + 256 * 4, 20


def blob_name(data: bytes) -> bytes:
    """What git calls exactly these bytes. A file that git converts on the way has another name there."""
    name = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    name.update(data)
    return name.digest()


class Packs:
    """Loose objects are not borrowed: each would need a descriptor of its own."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._held: dict[str, int] = {}
        """Descriptors, by the name of a pack or of its index."""

    def hold(self) -> None:
        """Open the largest packs that the repository has now."""
        if not (repository := git.repository_of(self._project)):
            return
        with suppress(OSError):
            packs = sorted(repository.common_folder.glob("objects/pack/*.pack"), key=os.path.getsize)
            for pack in packs[-_MAX_PACKS:][::-1]:
                for file in (pack, pack.with_suffix(".idx")):  # Only a pack whose index is held is used.
                    self._held[file.name] = os.open(file, os.O_RDONLY)

    @contextmanager
    def lookup(self) -> Iterator[Callable[[bytes], bool] | None]:
        """A test of whether a held pack has an object. None if none is held."""
        with ExitStack() as stack:
            maps = []
            for name, descriptor in self._held.items():
                if name.endswith(".idx") and os.pread(descriptor, len(_INDEX_HEADER), 0) == _INDEX_HEADER:
                    maps.append(stack.enter_context(mmap.mmap(descriptor, 0, prot=mmap.PROT_READ)))
            yield (lambda name: any(_has(index, name) for index in maps)) if maps else None

    def read(self, names: Iterable[bytes]) -> Iterator[bytes]:
        """The content of these objects: from the repository while it has them, else from the held packs."""
        wanted = set(names)
        yield from _read(self._project, wanted)
        if not (wanted and self._held):
            return
        with suppress(OSError), tempfile.TemporaryDirectory(prefix="smith-packs-") as name:
            bare = Path(name)
            for folder in ("refs", "objects/pack"):
                (bare / folder).mkdir(parents=True)
            (bare / "HEAD").write_text("ref: refs/heads/none\n")
            for file, descriptor in self._held.items():
                os.lseek(descriptor, 0, os.SEEK_SET)  # On macOS, /dev/fd shares the position.
                (bare / "objects/pack" / file).symlink_to(f"/dev/fd/{descriptor}")
            yield from _read(bare, wanted, variables={"GIT_DIR": name}, pass_fds=[*self._held.values()])

    def close(self) -> None:
        while self._held:
            os.close(self._held.popitem()[1])


def _has(index: mmap.mmap, name: bytes) -> bool:
    """An index lists its names in order, after a table of how many start with each first byte or a lower one."""
    start, end = struct.unpack_from(">II", index, 4 + 4 * name[0])
    return index.find(name, _NAMES_AT + _NAME_BYTES * start * bool(name[0]), _NAMES_AT + _NAME_BYTES * end) >= 0


def _read(folder: Path, wanted: set[bytes], **options: Any) -> Iterator[bytes]:
    """Takes what it finds out of `wanted`."""
    with suppress(OSError), git.start(folder, ("cat-file", "--batch"), stderr=subprocess.DEVNULL, **options) as process:
        assert process.stdin
        assert process.stdout
        try:
            for name in list(wanted):
                os.write(process.stdin.fileno(), name.hex().encode() + b"\n")
                match process.stdout.readline().split():
                    case [_, _, size] if len(data := process.stdout.read(int(size))) == int(size):
                        process.stdout.read(1)
                        wanted.remove(name)
                        yield data
        finally:
            process.kill()
