"""The background processes of this run, and what they change."""

import asyncio
import itertools
from collections.abc import Callable
from pathlib import Path

from smith_tui.agent.conversation import Conversation
from smith_tui.agent.gate import Gate
from smith_tui.model.actions import Command
from smith_tui.model.errors import ToolError
from smith_tui.model.events import Event, TurnEnded, UserSaid
from smith_tui.workspace.process import Process

MAX_RUNNING = 32


class Processes:
    """While a turn runs, what changes beside a running process is put down to it. Between turns, it is the user's."""

    def __init__(self, gate: Gate, conversation: Conversation, spool: Path) -> None:
        self.running: list[Process] = []
        self.on_change: Callable[[], None] = lambda: None
        self._gate, self._spool = gate, spool
        self._ids = itertools.count(1)
        self._in_turn = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._tracker: asyncio.Task[None] | None = None
        self._enough = asyncio.Event()
        conversation.listeners.append(self._hear)

    def spawn(self, command: Command, tty: bool) -> Process:
        if len(self.running) >= MAX_RUNNING:
            raise ToolError(f"{MAX_RUNNING} background processes are running. Stop one first.")
        process = Process(next(self._ids), command, tty, self._spool)
        self.running.append(process)
        task = asyncio.create_task(self._outlast(process))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        self._changed()
        return process

    async def settle(self) -> None:
        """Record what they have changed so far. A turn calls this before it ends."""
        self._in_turn = False
        self._changed()
        if self._tracker:
            await asyncio.wait([self._tracker])

    async def close(self) -> None:
        await asyncio.gather(*(process.stop() for process in self.running))
        await self.settle()

    async def _outlast(self, process: Process) -> None:
        await process.wait(float("inf"))
        self.running.remove(process)
        self._changed()

    def _hear(self, event: Event) -> None:
        if isinstance(event, UserSaid | TurnEnded):
            self._in_turn = isinstance(event, UserSaid)
            self._changed()

    def _changed(self) -> None:
        if not (self.running and self._in_turn):
            self._enough.set()
        elif self._enough.is_set() or not self._tracker:
            self._enough = asyncio.Event()
            self._tracker = asyncio.create_task(self._track(self._enough))
        self.on_change()

    async def _track(self, enough: asyncio.Event) -> None:
        async with self._gate.tracking(None):
            await enough.wait()
