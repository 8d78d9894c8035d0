"""A script that prepares the ground for a program, such as bubblewrap, and then becomes it. Standard library only.

launch.py [--set NAME VALUE | --enter PID KINDS | --reserve FOLDER LOCK]... (--bubblewrap | --) PROGRAM ARGUMENTS...
"""

import fcntl
import os
import signal
import stat
import sys


def main(rest: list[str]) -> None:
    # Unlike getcwd, this names a folder that was reached through a holder's root as it is named in there.
    folder = os.readlink("/proc/self/cwd") if sys.platform == "linux" else os.getcwd()
    reserved, lock, holder, kinds = [], "", "", ""
    while (option := rest.pop(0)) not in ("--", "--bubblewrap"):
        first, second = rest.pop(0), rest.pop(0)
        if option == "--enter":
            holder, kinds = first, second
        elif option == "--reserve":
            reserved.append(first)
            lock = second
        elif second:
            os.environ[first] = second
        else:
            os.environ.pop(first, None)
    # First, since the process that clears up after this must outlive all that is in the namespaces.
    keeping = ["--sync-fd", str(_reserve(reserved, lock))] if reserved else []
    if holder:
        _enter(holder, kinds.split(","), folder)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    if option == "--bubblewrap":
        rest[1:1] = ["--chdir", folder, *keeping]
        if os.isatty(0):
            # Ctrl+C reaches bubblewrap as well as the command, and would end it under a program that carries on.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            end = rest.index("--") + 1
            rest[end:end] = ["env", "--default-signal=INT"] if _env_resets_signals() else []
    try:
        os.execvp(rest[0], rest)
    except OSError as error:
        print(f"{rest[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)


def _enter(holder: str, kinds: list[str], folder: str) -> None:
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    for kind, descriptor in [(kind, os.open(f"/proc/{holder}/ns/{kind}", os.O_RDONLY)) for kind in kinds]:
        if not os.path.samestat(os.fstat(descriptor), os.stat(f"/proc/self/ns/{kind}")) and libc.setns(descriptor, 0):
            raise OSError(f"its {kind} namespace cannot be entered: {os.strerror(ctypes.get_errno())}")
    os.chdir(folder)
    os.environ["PWD"] = folder


def _env_resets_signals() -> bool:
    if os.spawnlp(os.P_WAIT, "sh", "sh", "-c", "env --default-signal=INT true 2>/dev/null") == 0:
        return True
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return False


def _reserve(folders: list[str], lock: str) -> int:
    """Only what exists can be mounted on, so make these folders for as long as any sandbox holds the lock.

    They are sticky, which tells one left by a power cut from one of the user's.
    """
    held = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        ours = [folder for folder in folders if _is_sticky(folder)]
    except BlockingIOError:
        ours = []
    fcntl.flock(held, fcntl.LOCK_SH)
    ours += [folder for folder in folders if not os.path.lexists(folder)]
    if ours:
        _remove_afterwards(ours, lock, held)
    for folder in ours:
        os.makedirs(folder, 0o1755, exist_ok=True)
    os.set_inheritable(held, True)
    return held


def _is_sticky(folder: str) -> bool:
    return os.path.isdir(folder) and bool(os.stat(folder).st_mode & stat.S_ISVTX)


def _remove_afterwards(folders: list[str], lock: str, held: int) -> None:
    """From a session of its own, so that it happens even if the command or Smith is killed."""
    if child := os.fork():
        if os.waitpid(child, 0)[1]:
            raise OSError("no further process can be started")
        return
    os.setsid()
    if os.fork():
        os._exit(0)
    try:
        for descriptor in (0, 1, 2, held):
            os.close(descriptor)
        fcntl.flock(os.open(lock, os.O_RDWR), fcntl.LOCK_EX)
        for folder in folders:
            try:
                os.rmdir(folder)
            except OSError:  # it has gone, or the user has put something in it
                continue
    finally:
        os._exit(0)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"The sandbox could not start, so the command was not run: {error}")
