"""What each Smith runs and lands, in a file that other instances can read while it works.

With it, one Smith does not put another's changes down to its own commands, and a change that landed just before a kill
is still recorded on resume. Each line is a JSON object: `version`, `at` in nanoseconds, the commands that are
`running`, and perhaps a `landing` that is about to be written, or whether that one has `landed`.
"""

import dataclasses
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from smith_tui.model.actions import Command
from smith_tui.model.events import Landed

VERSION = 1
BEAT_SECONDS = 2
"""How often `beat` is to be called during a turn."""
OUTLIVES_NS = (BEAT_SECONDS + 2) * 10**9
"""A command may write this long after the last beat: Smith lived until the next, and then its commands are ended."""

_CLOSED_SECONDS = 24 * 3600


class Landing(NamedTuple):
    at_ns: int
    event: Any
    """A `Landed` event as JSON."""
    is_finished: bool
    """If not, all, some or none of it may be on disk."""


class Activity(NamedTuple):
    landings: list[Landing]
    commands: list[Command]


class Ledger:
    """Writing is best effort: where it fails, so do the history and the log, which say so."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._conversation = ""
        self._descriptor: int | None = None
        self._running: list[tuple[str, str]] = []

    def switch(self, conversation: str) -> None:
        if conversation != self._conversation:
            self.close()
            self._conversation = conversation

    def running(self, commands: Sequence[Command]) -> None:
        running = [(command.text, str(command.folder)) for command in commands]
        if running != self._running:
            self._running = running
            self._write()

    def landing(self, event: Landed) -> None:
        self._write(landing=dataclasses.asdict(event))

    def landed(self, succeeded: bool) -> None:
        self._write(landed=succeeded)

    def beat(self) -> None:
        if self._descriptor is not None:
            with suppress(OSError):
                os.utime(self._descriptor)

    def last_beat_ns(self) -> int:
        """Call before the first write."""
        try:
            return self._path.stat().st_mtime_ns
        except OSError:
            return 0

    def own_landings(self, since_ns: int) -> list[Landing]:
        """What an earlier run, which did not close, noted for this conversation."""
        return [landing for landing in _read(self._path, since_ns).landings if landing.at_ns > since_ns]

    def others(self, since_ns: int) -> Activity:
        found = [_read(path, since_ns) for path in self._other_files(since_ns - OUTLIVES_NS)]
        landings = sorted((landing for each in found for landing in each.landings), key=lambda landing: landing.at_ns)
        return Activity(landings, [command for each in found for command in each.commands])

    def others_are_working(self) -> bool:
        return any(path.suffix == ".jsonl" for path in self._other_files(time.time_ns() - OUTLIVES_NS))

    def prune(self, max_days: int) -> None:
        for path in self._other_files(0):
            with suppress(OSError):
                age = time.time() - path.stat().st_mtime
                if age > (_CLOSED_SECONDS if path.suffix == ".closed" else max_days * 24 * 3600):
                    path.unlink()

    def close(self) -> None:
        """All of it is in the conversation now. It stays a day, for others' commands that are still running."""
        self.running(())
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)
        with suppress(OSError):
            self._path.rename(self._path.with_suffix(f".{time.time_ns()}.closed"))

    @property
    def _path(self) -> Path:
        return self._folder / f"{self._conversation}.jsonl"

    def _write(self, **fields: object) -> None:
        line = json.dumps({"version": VERSION, "at": time.time_ns(), "running": self._running, **fields})
        with suppress(OSError):
            if self._descriptor is None:
                self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._folder.mkdir(mode=0o700, exist_ok=True)
                self._descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            os.write(self._descriptor, f"\n{line}".encode())  # The line end comes first, to close off a torn line.

    def _other_files(self, modified_since_ns: int) -> Iterator[Path]:
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if (
                        entry.name.partition(".")[0] != self._conversation
                        and entry.stat().st_mtime_ns >= modified_since_ns
                    ):
                        yield Path(entry.path)


def _read(path: Path, since_ns: int) -> Activity:
    """From the end back to the line that was the last at `since_ns`, which says what was under way then."""
    landings, commands = [], set[tuple[str, str]]()
    outcome = None
    with suppress(OSError):
        for text in reversed(path.read_bytes().split(b"\n")):
            with suppress(ValueError, LookupError, TypeError):
                line = json.loads(text)
                if line["version"] != VERSION:
                    continue
                commands.update((command, folder) for command, folder in line["running"])
                if "landing" in line and outcome is not False:
                    landings.append(Landing(line["at"], line["landing"], bool(outcome)))
                outcome = None if "landing" in line else line.get("landed", outcome)
                if line["at"] < since_ns:
                    break
    return Activity(landings[::-1], [Command(command, Path(folder)) for command, folder in commands])
