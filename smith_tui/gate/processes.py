"""The background processes of this run."""

import asyncio
import itertools
from pathlib import Path

from smith_tui.gate.timeline import Timeline
from smith_tui.model.actions import Command
from smith_tui.model.errors import ToolError
from smith_tui.model.state import PanelChanged, Publish
from smith_tui.workspace.descendants import Descendants
from smith_tui.workspace.process import Process

MAX_RUNNING = 32


class Processes:
    def __init__(self, timeline: Timeline, spool: Path, publish: Publish) -> None:
        self.running: list[Process] = []
        self._timeline, self._spool, self._publish = timeline, spool, publish
        self._ids = itertools.count(1)
        self._tasks: set[asyncio.Task[None]] = set()

    def spawn(self, command: Command, tty: bool, descendants: Descendants | None = None) -> Process:
        """A draft has `descendants` of its own, which undo does not watch."""
        if len(self.running) >= MAX_RUNNING:
            raise ToolError(f"{MAX_RUNNING} background processes are running. Stop one first.")
        among = self._timeline.descendants if descendants is None else descendants
        process = Process(next(self._ids), command, tty, self._spool, among)
        self._timeline.follow_descendants()
        self.running.append(process)
        task = asyncio.create_task(self._outlast(process))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        self._changed()
        return process

    async def close(self) -> None:
        await asyncio.gather(*(process.stop() for process in self.running))

    async def _outlast(self, process: Process) -> None:
        await process.wait(float("inf"))
        self.running.remove(process)
        self._changed()

    def _changed(self) -> None:
        lines = [f"{process.id}  {process.command.text}" for process in self.running]
        self._publish(PanelChanged("", "In the background · /ps stops one", lines))
