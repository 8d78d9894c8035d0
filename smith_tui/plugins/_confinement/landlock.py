"""A script that confines itself with Landlock and seccomp, and then becomes the command. Standard library only.

landlock.py POLICY-AS-JSON COMMAND...
"""

import ctypes
import errno
import json
import os
import signal
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _IO_URING_SETUP = 444, 445, 446, 425
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
"""How seccomp names each, and its number for socket(2)."""
_WRITE_FILE, _READ_FILE, _TRUNCATE = 1 << 1, 1 << 2, 1 << 14
_MAKE_DEVICES = 1 << 6 | 1 << 11
_CHANGE = _WRITE_FILE | 0x7FF0
"""Every right to write, make, remove, move or truncate."""
_SCOPES = 0b11
"""No abstract sockets and no signals beyond the sandbox."""
_DEVICES = ("null", "zero", "full", "tty", "ptmx", "pts", "shm")
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 22, 38
_ROOT_KEEPS = 0b1011
"""CAP_CHOWN, CAP_DAC_OVERRIDE and CAP_FOWNER."""


def main(policy_text: str, *command: str) -> None:
    policy = json.loads(policy_text)
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _confine_files(policy["writable"], policy["hidden"])
    _refuse_sockets(policy["network"])
    if os.geteuid() == 0:
        _drop_privileges()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execvpe(command[0], command, os.environ | {"TMPDIR": policy["temporary"]})


def _confine_files(writable: list[str], hidden: list[str]) -> None:
    try:
        version = _call("syscall", _CREATE_RULESET, 0, 0, 1)
    except OSError:
        raise OSError("this system has no Landlock") from None
    if version < 3:
        raise OSError("Landlock cannot stop files from being emptied before Linux 6.2")
    handled = struct.pack("QQQ", _CHANGE | _READ_FILE, 0, _SCOPES if version >= 6 else 0)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    for path in _all_but("/", hidden):
        _allow(ruleset, path, _READ_FILE)
    for path in (*writable, *(f"/dev/{name}" for name in _DEVICES)):
        _allow(ruleset, path, _CHANGE & ~_MAKE_DEVICES | _READ_FILE)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def _all_but(path: str, hidden: list[str]) -> Iterator[str]:
    """Landlock can only allow, so a path is hidden by allowing all that stands beside it."""
    if path in hidden or os.path.islink(path):
        return
    if not (below := [each for each in hidden if each.startswith(path.rstrip("/") + "/")]):
        yield path
        return
    with suppress(OSError):
        for name in os.listdir(path):
            yield from _all_but(os.path.join(path, name), below)


def _allow(ruleset: int, path: str, rights: int) -> None:
    with suppress(OSError):  # what cannot be allowed stays refused
        descriptor = os.open(path, os.O_PATH)
        try:
            if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
                rights &= _WRITE_FILE | _READ_FILE | _TRUNCATE
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        finally:
            os.close(descriptor)


def _refuse_sockets(network: bool) -> None:
    """Landlock itself would leave UDP and other programs' local sockets open."""
    if (machine := os.uname().machine) not in _MACHINES or sys.maxsize < 2**32:
        raise OSError(f"Smith cannot filter system calls on {machine}")
    architecture, socket_call = _MACHINES[machine]
    load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
    allow, refuse, local_family, x32_calls = 0x7FFF0000, 0x50000 | errno.EACCES, 1, 0x40000000
    steps = [  # each test is followed by how many steps to skip if it holds, and if it does not
        (load, 0, 0, 4),
        (if_equal, 0, 7, architecture),
        (load, 0, 0, 0),
        (if_at_least, 5, 0, x32_calls),
        (if_equal, 4, 0, _IO_URING_SETUP),
        (if_equal, 0, 2, socket_call),
        (load, 0, 0, 16),
        (if_equal, 1, 0 if network else 1, local_family),
        (give, 0, 0, allow),
        (give, 0, 0, refuse),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    _call("prctl", _PR_SET_SECCOMP, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)


def _drop_privileges() -> None:
    header, now = struct.pack("Ii", 0x20080522, 0), ctypes.create_string_buffer(24)
    _call("capget", header, ctypes.addressof(now))
    kept = struct.unpack("6I", now.raw)[1] & _ROOT_KEEPS
    _call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))


def _call(function: str, *arguments: int | bytes) -> int:
    call = getattr(ctypes.CDLL(None, use_errno=True), function)
    result: int = call(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        raise OSError(f"{function} failed: {os.strerror(ctypes.get_errno())}")
    return result


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(f"The sandbox could not start, so the command was not run: {error}")
