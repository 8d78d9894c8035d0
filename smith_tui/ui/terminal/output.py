"""Writes to the terminal from a thread, so that a slow connection does not hold up the event loop."""

import threading
from collections.abc import Callable
from queue import SimpleQueue


class Output:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._queue: SimpleQueue[str | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=(write,), name="terminal output", daemon=True)
        self._thread.start()

    def write(self, text: str) -> None:
        self._queue.put(text)

    def close(self) -> None:
        """Returns once everything is written."""
        self._queue.put(None)
        self._thread.join()

    def _run(self, write: Callable[[str], None]) -> None:
        while True:
            pieces = [self._queue.get()]
            pieces += [self._queue.get() for _ in range(self._queue.qsize())]
            write("".join(filter(None, pieces)))
            if None in pieces:
                return
