"""When the history's thread may go on: it gives way to Smith's start, and stops when Smith quits."""

import threading
import time
from concurrent.futures import CancelledError

FREE_SECONDS = 0.02
"""Of processor time. Enough to gather a small project at once."""
PAUSE_SECONDS = 0.5
"""While Smith loads what the first request needs, for which it would compete for the interpreter."""


class Throttle:
    def __init__(self) -> None:
        self._hurried = threading.Event()
        self._stopped = False

    def step(self) -> None:
        """Call between small pieces of work. It pauses once at most. Raises `CancelledError` once stopped."""
        if not self._hurried.is_set() and time.thread_time() > FREE_SECONDS:
            self._hurried.wait(PAUSE_SECONDS)
            self.hurry()
        if self._stopped:
            raise CancelledError

    def hurry(self) -> None:
        """Somebody waits for the work."""
        self._hurried.set()

    def stop(self) -> None:
        self._stopped = True
        self.hurry()
