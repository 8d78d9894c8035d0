"""A small shell that ends the commands' process groups if Smith is killed, and so cannot do that itself."""

import contextlib
import os
import subprocess
import threading
from collections.abc import Collection

# Each line names all the groups. Its input ends only when Smith does.
_SCRIPT = """
while read -r line; do all=$line; done
[ "$all" ] || exit
kill -s TERM -- $all; sleep 1; kill -s KILL -- $all
"""
_lock = threading.Lock()
_warden: "subprocess.Popen[bytes] | None" = None


def summon() -> None:
    """Call before starting a process, which would otherwise run unwatched for as long as this takes."""
    global _warden  # noqa: PLW0603
    with _lock, contextlib.suppress(OSError):
        if _warden is None:
            _warden = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )


def watch_over(groups: Collection[int]) -> None:
    """These, from now on, and no others."""
    with _lock, contextlib.suppress(OSError):
        if _warden and _warden.stdin:
            os.write(_warden.stdin.fileno(), " ".join(f"-{group}" for group in tuple(groups)).encode() + b"\n")


def dismiss() -> None:
    global _warden
    with _lock:
        warden, _warden = _warden, None
    if warden:
        with warden:
            warden.kill()
