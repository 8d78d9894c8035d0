"""Stepping and searching through earlier messages."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from smith_tui.ui.composer import prompt_history
from smith_tui.ui.composer.chips import MessageParts


class Earlier:
    def __init__(self, file: Path, warn: Callable[[str], None]) -> None:
        self._file, self._warn = file, warn
        # One thread keeps the writes in order, and Python waits for it before exiting.
        self._disk = ThreadPoolExecutor(1, "history")
        self._loading: Future[list[MessageParts]] | None = None
        self._added: list[MessageParts] = []
        self._warned = False
        self._walk: list[MessageParts] = []
        """The message and then the earlier messages, with whatever edits were made on the way."""
        self._position = 0

    def load(self) -> Future[list[MessageParts]]:
        """Start reading the file, once."""
        if self._loading is None:
            self._loading = self._disk.submit(self._read)
        return self._loading

    def add(self, message: MessageParts, private: bool) -> None:
        """A private message is never written to the file."""
        self.load()
        if not private and self._added[-1:] != [message]:
            self._disk.submit(self._write, message, asyncio.get_running_loop())
        self._added.append(message)
        self.rewind()

    def newest_first(self) -> list[MessageParts]:
        return list(dict.fromkeys(reversed(self.load().result() + self._added)))

    def step(self, current: MessageParts, back: int) -> MessageParts | None:
        """The message `back` places earlier (later, if negative), or None at either end."""
        self._walk = self._walk or [current, *self.newest_first()]
        if not 0 <= self._position + back < len(self._walk):
            return None
        self._walk[self._position] = current
        self._position += back
        return self._walk[self._position]

    def rewind(self) -> None:
        self._walk, self._position = [], 0

    def _read(self) -> list[MessageParts]:
        try:
            return prompt_history.load(self._file)
        except OSError:  # the first write will fail too, and say why
            return []

    def _write(self, message: MessageParts, loop: asyncio.AbstractEventLoop) -> None:
        try:
            prompt_history.append(self._file, message)
        except OSError as error:
            if not self._warned:
                self._warned = True
                sentence = f"Your messages are not kept for next time. {self._file}: {error.strerror}."
                loop.call_soon_threadsafe(self._warn, sentence)
