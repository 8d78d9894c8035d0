"""Which commands still run, themselves or through a process that they left behind."""

import os
import select
import subprocess
from collections.abc import Sequence
from typing import Any

from smith_tui.model.actions import Command
from smith_tui.workspace import process_groups


class Descendants:
    """A process is found by its session or, after `setsid`, by a pipe that it has inherited."""

    def __init__(self) -> None:
        self._started: dict[int, tuple[Command, int]] = {}

    def __bool__(self) -> bool:
        """Whether any may be running."""
        return bool(self._started)

    def start(self, command: Command, argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        ours, theirs = os.pipe()
        try:
            leader = process_groups.start(argv, pass_fds=[theirs], **options)
        except BaseException:
            os.close(ours)
            raise
        finally:
            os.close(theirs)
        self._started[ours] = command, leader.pid
        return leader

    def running(self) -> list[Command]:
        """Blocking."""
        started, pipes = self._started.copy(), select.poll()
        for descriptor in started:
            pipes.register(descriptor, select.POLLHUP)
        closed = {descriptor: started[descriptor][1] for descriptor, _ in pipes.poll(0)}
        living = process_groups.living(set(closed.values())) if closed else set()
        for descriptor, session in closed.items():
            if session not in living:
                del started[descriptor], self._started[descriptor]
                os.close(descriptor)
        return [command for command, _ in started.values()]

    def end(self) -> None:
        """End these and no others. Blocking, for at most a moment."""
        process_groups.end_all({session for _, session in self._started.values()})
        while self._started:
            os.close(self._started.popitem()[0])
