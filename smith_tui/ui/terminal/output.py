"""Writes to the terminal at once, and from a thread whatever a slow connection cannot take yet."""

import contextlib
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue


class Output:
    """`write_all` may block."""

    def __init__(self, screen: int, write_all: Callable[[bytes], None]) -> None:
        self._direct: int | None = None
        # Opened anew, because the inherited descriptor shares its flags with the user's shell.
        with contextlib.suppress(OSError):  # after `su`, the terminal belongs to another user
            self._direct = os.open(os.ttyname(screen), os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)
        self._queue: SimpleQueue[bytes | None] = SimpleQueue()
        self._queued = self._written = 0
        self._thread = threading.Thread(target=self._run, args=(write_all,), name="terminal output", daemon=True)
        self._thread.start()

    def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        # The thread would first wait for the interpreter's lock, which adds milliseconds to a key's echo.
        if self._direct is not None and self._queued == self._written:
            with contextlib.suppress(OSError):
                data = data[os.write(self._direct, data) :]
        if data:
            self._queued += 1
            self._queue.put(data)

    def close(self) -> None:
        """Returns once everything is written."""
        self._queue.put(None)
        self._thread.join()
        if self._direct is not None:
            os.close(self._direct)

    def _run(self, write_all: Callable[[bytes], None]) -> None:
        while (data := self._queue.get()) is not None:
            write_all(data)
            self._written += 1
