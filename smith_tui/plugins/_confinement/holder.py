"""A script that holds namespaces open for commands to enter, until its input ends. Standard library only.

holder.py [FOLDER]

With FOLDER it also holds a namespace of processes, whose /proc it mounts there. Each line of input is a JSON list of
overlays to mount; an empty list refreshes those that are mounted. Each answer is a line, empty or saying what failed.
"""

import ctypes
import fcntl
import json
import os
import signal
import socket
import struct
import sys
from contextlib import suppress

_MOUNTS, _USER, _PROCESSES, _NETWORK = 0x20000, 0x10000000, 0x20000000, 0x40000000
_REMOUNT, _RECURSIVE, _SLAVE, _NO_PROGRAMS_OR_DEVICES, _DETACH = 0x20, 0x4000, 0x80000, 0xE, 2
_SET_FLAGS, _UP = 0x8914, 1
_libc = ctypes.CDLL(None, use_errno=True)


def main(proc: str = "") -> None:
    _unshare(_MOUNTS | _NETWORK | (_PROCESSES if proc else 0))
    _mount("/", None, _RECURSIVE | _SLAVE)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    first = _start_first_process(proc) if proc else 0
    overlays = _Overlays()
    try:
        _answer("")
        for line in sys.stdin:
            try:
                overlays.mount(layers) if (layers := json.loads(line)) else overlays.refresh()
            except OSError as error:
                _answer(str(error))
            else:
                _answer("")
    finally:
        if first:
            os.kill(first, signal.SIGKILL)  # and with it, the kernel ends all in its namespace
            os.waitpid(first, 0)
        _end_visitors()


class _Overlays:
    def __init__(self) -> None:
        self._lowers: dict[str, int] = {}
        self._mounted: list[str] = []

    def mount(self, layers: list[tuple[str, str, str, str, bool]]) -> None:
        """Lower folders are opened first and stay open, since one may lie under another's mount."""
        for lower, *_ in layers:
            if lower not in self._lowers:
                self._lowers[lower] = os.open(lower, os.O_PATH)
        for lower, upper, work, target, durable in layers:
            if target in self._mounted:
                _libc.umount2(os.fsencode(target), _DETACH)
                self._mounted.remove(target)
            # By descriptor, since a comma or a colon in a name would be read as syntax.
            opened = self._lowers[lower], os.open(upper, os.O_PATH), os.open(work, os.O_PATH)
            options = "lowerdir={},upperdir={},workdir={}".format(*(f"/proc/self/fd/{each}" for each in opened))
            try:
                _mount(target, b"overlay", 0, f"{options},userxattr,index=off{'' if durable else ',volatile'}")
            finally:
                os.close(opened[1])
                os.close(opened[2])
            self._mounted.append(target)

    def refresh(self) -> None:
        """Mounting again makes an overlay forget the names that it has looked up."""
        for target in self._mounted:
            _mount(target, None, _REMOUNT)


def _unshare(kinds: int) -> None:
    """Root uses its own right if it can: in a user namespace it could not change the files of other users."""
    user, group = os.geteuid(), os.getegid()
    if user == 0 and not _libc.unshare(kinds):
        return
    if _libc.unshare(_USER | kinds):
        raise OSError(f"no user namespace can be made: {os.strerror(ctypes.get_errno())}")
    try:
        for name, text in ("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1"):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    except OSError as error:
        raise OSError(f"no user namespace can be used: {error.strerror}") from None


def _start_first_process(proc: str) -> int:
    """It reaps orphans, and ends when this process does."""
    ours, theirs = socket.socketpair()
    if first := os.fork():
        theirs.close()
        if (said := ours.recv(4096)) != b"\n":
            raise OSError(said.decode(errors="replace") or "its first process ended")
        ours.detach()
        return first
    try:
        ours.close()
        os.close(0)
        os.close(1)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # without a handler, no command can signal it
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        _mount(proc, b"proc", _NO_PROGRAMS_OR_DEVICES)
        theirs.send(b"\n")
        theirs.recv(1)
    except OSError as error:
        theirs.send(str(error).encode(errors="replace"))
    finally:
        os._exit(0)


def _end_visitors() -> None:
    """A program that entered and still runs would keep the overlays mounted."""
    ours = os.readlink("/proc/self/ns/mnt")
    for name in set(filter(str.isdigit, os.listdir("/proc"))) - {str(os.getpid())}:
        with suppress(OSError):
            if os.readlink(f"/proc/{name}/ns/mnt") == ours:
                os.kill(int(name), signal.SIGKILL)


def _mount(target: str, kind: bytes | None, flags: int, options: str = "") -> None:
    if _libc.mount(kind, os.fsencode(target), kind, ctypes.c_ulong(flags), options.encode() or None):
        raise OSError(f"mounting {kind.decode() + ' on ' if kind else ''}{target}: {os.strerror(ctypes.get_errno())}")


def _answer(text: str) -> None:
    os.write(1, os.fsencode(text.replace("\n", " ")) + b"\n")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        with suppress(OSError):
            _answer(str(error))
