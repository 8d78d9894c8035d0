"""Read and copy files under a folder without following links, which a command may have put in a folder's place."""

import ctypes
import errno
import fcntl
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from smith_tui.api import FileState

MAX_FILE_BYTES = 64 * 2**20
PARTIAL = ".smith-partial"
"""The name of a file while it is being copied."""
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_FICLONE, _CLONE_NOFOLLOW = 0x40049409, 1
_MACOS = ctypes.CDLL(None) if sys.platform == "darwin" else None
_FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY


@dataclass(frozen=True)
class Unread:
    """A file whose content cannot be had."""

    why: str
    stamp: str


State = FileState | Unread | None
"""None: there is no file, though there may be a folder."""


def read(top: Path, path: str) -> State:
    found = None
    try:
        with _parent(top, path) as (folder, name):
            found = os.lstat(name, dir_fd=folder)
            mode = stat.S_IMODE(found.st_mode)
            if stat.S_ISLNK(found.st_mode):
                return FileState(os.readlink(os.fsencode(name), dir_fd=folder), mode, is_link=True)
            if not stat.S_ISREG(found.st_mode):
                return None
            if found.st_size <= MAX_FILE_BYTES:
                with open(name, "rb", opener=partial(_open, folder)) as file:
                    return FileState(file.read(), mode)
            why = f"it is over {MAX_FILE_BYTES >> 20} MB"
    except OSError as error:
        if error.errno in _ABSENT:
            return None
        why = f"it cannot be read: {error.strerror}"
    return Unread(why, f"{found.st_size} {found.st_mtime_ns}" if found else "")


def status(top: Path, path: str) -> os.stat_result | None:
    try:
        with _parent(top, path) as (folder, name):
            return os.lstat(name, dir_fd=folder)
    except OSError:
        return None


def is_folder(top: Path, path: str) -> bool:
    return bool((found := status(top, path)) and stat.S_ISDIR(found.st_mode))


def stamp(found: os.stat_result | None) -> str:
    """It differs after any change to the file."""
    return f"{found.st_ino} {found.st_size} {found.st_ctime_ns}" if found else ""


def parents(path: str) -> list[str]:
    """The folders above a path, outermost first, each with its final slash."""
    return [path[: at + 1] for at, character in enumerate(path[:-1]) if character == "/"]


def entries(top: Path, folder: str) -> dict[str, os.DirEntry[str]]:
    """By their paths from `top`. A folder's ends in a slash. Raises `OSError`."""
    with os.scandir(f"{top}/{folder}") as listing:
        return {folder + entry.name + "/" * entry.is_dir(follow_symlinks=False): entry for entry in listing}


def walk(
    top: Path, folder: str, skip: Callable[[str], bool], unreadable: set[str] | None = None
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """All under `folder`, less what `skip` rules out. Folders that cannot be read are added to `unreadable`."""
    pending = [folder]
    while pending:
        try:
            found = entries(top, folder := pending.pop())
        except OSError as error:
            if unreadable is not None and error.errno not in _ABSENT:
                unreadable.add(folder)
            continue
        for path, entry in found.items():
            if not skip(path):
                yield path, entry
                if path.endswith("/"):
                    pending.append(path)


def mirror(source: Path, target: Path, path: str) -> bool:
    """Make a path under `target` what it is under `source`, in one step, and tell whether that took no room.

    A folder is made without its files, and removed only if it is empty.
    """
    found, cloned = status(source, path), False
    if found and stat.S_ISDIR(found.st_mode):
        with _parent(target, path, make=True) as (folder, name):
            with suppress(FileNotFoundError, IsADirectoryError, PermissionError):
                os.unlink(name, dir_fd=folder)
            with suppress(FileExistsError):
                os.mkdir(name, dir_fd=folder)
    elif found and (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)):
        with _parent(source, path) as (origin, name), _parent(target, path, make=True) as (folder, _):
            with suppress(FileNotFoundError):
                os.unlink(PARTIAL, dir_fd=folder)
            try:
                cloned = _copy(origin, name, folder, PARTIAL, found)
                with suppress(FileNotFoundError, NotADirectoryError):
                    os.rmdir(name, dir_fd=folder)
                os.replace(PARTIAL, name, src_dir_fd=folder, dst_dir_fd=folder)
            except OSError:
                with suppress(OSError):
                    os.unlink(PARTIAL, dir_fd=folder)
                raise
    else:
        if status(target, path) and not is_folder(target, path):
            with _parent(target, path) as (folder, name):
                os.unlink(name, dir_fd=folder)
        for each in (path, *reversed(parents(path))):
            if not is_folder(source, each):
                with suppress(OSError), _parent(target, each) as (folder, name):
                    os.rmdir(name, dir_fd=folder)
    return cloned


def copy_new(source: Path, target: Path, paths: Iterable[str]) -> Iterator[tuple[str, str | OSError]]:
    """Quicker than `mirror`, for paths that `target` lacks. Gives each with its new stamp, or with what failed."""
    for folder, group in groupby(paths, lambda path: path[: path.rfind("/") + 1]):
        with ExitStack() as opened:
            ends: tuple[int, int] | None = None
            for path in group:
                try:
                    ends = ends or (
                        opened.enter_context(_parent(source, f"{folder}any"))[0],
                        opened.enter_context(_parent(target, f"{folder}any", make=True))[0],
                    )
                    if name := path[len(folder) :]:
                        found = os.lstat(name, dir_fd=ends[0])
                        if not (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)):
                            continue
                        _copy(ends[0], name, ends[1], name, found)
                    yield path, stamp(os.lstat(name, dir_fd=ends[1])) if name else ""
                except OSError as error:
                    yield path, error


def clone(source: int, target: int) -> bool:
    """Have two open files share their blocks, if the disk can do that."""
    with suppress(OSError):
        return sys.platform == "linux" and not fcntl.ioctl(target, _FICLONE, source)
    return False


def _copy(origin: int, name: str, folder: int, new_name: str, found: os.stat_result) -> bool:
    if stat.S_ISLNK(found.st_mode):
        os.symlink(os.readlink(name, dir_fd=origin), new_name, dir_fd=folder)
        return False
    if _MACOS and not _MACOS.clonefileat(origin, os.fsencode(name), folder, os.fsencode(new_name), _CLONE_NOFOLLOW):
        return True
    with (
        open(name, "rb", buffering=0, opener=partial(_open, origin)) as old,
        open(new_name, "xb", opener=partial(_open, folder)) as new,
    ):
        if not (cloned := clone(old.fileno(), new.fileno())):
            shutil.copyfileobj(old, new)
            new.flush()
        os.fchmod(new.fileno(), stat.S_IMODE(found.st_mode))
        os.utime(new.fileno(), ns=(found.st_atime_ns, found.st_mtime_ns))
    return cloned


def _open(folder: int, name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=folder)


@contextmanager
def _parent(top: Path, path: str, make: bool = False) -> Iterator[tuple[int, str]]:
    *names, last = path.removesuffix("/").split("/")
    folder = os.open(top, _FOLDER)
    try:
        for name in names:
            if make:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            outer, folder = folder, os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=folder)
            os.close(outer)
        yield folder, last
    finally:
        os.close(folder)
