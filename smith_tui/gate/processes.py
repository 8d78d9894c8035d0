"""The background processes of this run."""

import asyncio
import itertools
from collections.abc import Callable
from pathlib import Path

from smith_tui.gate.timeline import Timeline
from smith_tui.model.actions import Command
from smith_tui.model.errors import ToolError
from smith_tui.workspace.process import Process

MAX_RUNNING = 32


class Processes:
    def __init__(self, timeline: Timeline, spool: Path) -> None:
        self.running: list[Process] = []
        self.on_change: Callable[[], None] = lambda: None
        self._timeline, self._spool = timeline, spool
        self._ids = itertools.count(1)
        self._tasks: set[asyncio.Task[None]] = set()

    def spawn(self, command: Command, tty: bool) -> Process:
        if len(self.running) >= MAX_RUNNING:
            raise ToolError(f"{MAX_RUNNING} background processes are running. Stop one first.")
        process = Process(next(self._ids), command, tty, self._spool, self._timeline.descendants)
        self._timeline.follow_descendants()
        self.running.append(process)
        task = asyncio.create_task(self._outlast(process))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        self.on_change()
        return process

    async def close(self) -> None:
        await asyncio.gather(*(process.stop() for process in self.running))

    async def _outlast(self, process: Process) -> None:
        await process.wait(float("inf"))
        self.running.remove(process)
        self.on_change()
