"""What is waiting to happen: starting it, listing it and cancelling it."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from smith_tui.api import Event, Smith, SmithError, ToolError

MAX_JOBS = 50


@dataclass
class Job:
    id: int
    what: str
    task: asyncio.Task[None]
    is_wake_up: bool


class Agenda:
    def __init__(self, smith: Smith) -> None:
        self._smith = smith
        self._jobs: dict[int, Job] = {}
        self._ids = itertools.count(1)
        self._unread: set[str] = set()
        """Messages that have been sent, and that the running turn has not yet taken."""

    def check_room(self) -> None:
        if len(self._jobs) >= MAX_JOBS:
            raise ToolError(f"{MAX_JOBS} jobs are waiting. Cancel one first.")

    def add(self, what: str, work: Callable[[int], Awaitable[None]], *, is_wake_up: bool = False) -> int:
        self.check_room()
        number = next(self._ids)

        async def run() -> None:
            await work(number)

        task = asyncio.create_task(run())
        task.add_done_callback(lambda _: self._drop(number))
        self._jobs[number] = Job(number, " ".join(what.split())[:300], task, is_wake_up)
        self._show()
        return number

    def send(self, text: str) -> None:
        """A prompt that comes round again while the last is still waiting is not sent twice."""
        if text not in self._unread:
            self._unread.add(text)
            self._smith.send(text)

    def listing(self) -> str:
        return "\n".join(f"{job.id}: {job.what}" for job in self._jobs.values()) or "Nothing is scheduled."

    def cancel(self, name: str) -> str:
        if not (job := next((job for job in self._jobs.values() if str(job.id) == name.strip()), None)):
            raise ToolError(f'There is no job "{name}". The jobs are: {", ".join(map(str, self._jobs)) or "none"}.')
        job.task.cancel()
        self._drop(job.id)
        return f"Job {job.id} is cancelled."

    def cancel_wake_ups(self) -> None:
        for job in [job for job in self._jobs.values() if job.is_wake_up]:
            self.cancel(str(job.id))

    def command(self, words: str) -> None:
        match words.split():
            case []:
                self._smith.notify(self.listing())
            case ["cancel", name]:
                names = [str(number) for number in self._jobs] if name == "all" else [name]
                said = " ".join(map(self.cancel, names)) or "Nothing is scheduled."
                self._smith.tell(f"By the user's wish: {said}", said)
            case _:
                raise SmithError("Write /schedule, /schedule cancel NUMBER or /schedule cancel all.")

    def hear(self, event: Event) -> None:
        if event.type == "queued":
            self._unread &= set(event.messages)
        elif event.type == "switched" and self._jobs:
            for number in list(self._jobs):
                self.cancel(str(number))
            self._smith.notify("What the last conversation had scheduled is cancelled.")

    async def close(self) -> None:
        tasks = [job.task for job in self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _drop(self, number: int) -> None:
        self._jobs.pop(number, None)
        self._show()

    def _show(self) -> None:
        self._smith.set_status(f"{len(self._jobs)} scheduled" if self._jobs else "")
