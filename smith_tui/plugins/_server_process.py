"""A server that Smith talks to over its standard input and output, and whose whole process tree it ends."""

import asyncio
import contextlib
import os
import re
import shutil
import signal
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from smith_tui.api import ToolError, adopt_session, end_session

MAX_MESSAGE = 32 * 2**20
_MAX_LOG = 64 * 2**10
_GRACE = 1.0
"""Seconds to leave of its own accord, once its input is closed."""
_WITHHELD = re.compile(r"(^|_)(API)?KEYS?($|_)|TOKEN|SECRET|PASSWORD|^TEXTUAL_", re.IGNORECASE)


class ServerProcess(asyncio.SubprocessProtocol):
    """The end of its standard error goes to the file `log` when it stops."""

    def __init__(self, log: Path) -> None:
        self.output = asyncio.StreamReader(MAX_MESSAGE)
        self._log, self._errors = log, b""
        self._exited, self._errors_closed = asyncio.Event(), asyncio.Event()
        self._stopping: asyncio.Task[None] | None = None
        self._ending = ""

    @classmethod
    async def start(cls, argv: Sequence[str], env: Mapping[str, str], folder: Path, log: Path) -> "ServerProcess":
        """Variables that look like keys reach it only through `env`."""
        inherited = {name: value for name, value in os.environ.items() if not _WITHHELD.search(name)}
        process, program = cls(log), os.path.expanduser(argv[0])
        try:
            await asyncio.get_running_loop().subprocess_exec(
                lambda: process, program, *argv[1:], env={**inherited, **env}, cwd=folder, start_new_session=True
            )
        except (OSError, ValueError) as error:
            if not folder.is_dir():
                raise ToolError(f"Its working folder {folder} does not exist.") from None
            if isinstance(error, FileNotFoundError):
                whole_line = " " in program and shutil.which(program.split()[0])
                advice = 'Put its arguments in "args".' if whole_line else 'Install it, or correct "command".'
                raise ToolError(f'The program "{program}" was not found. {advice}') from None
            raise ToolError(f'"{program}" cannot be run: {getattr(error, "strerror", "") or error}.') from None
        return process

    @property
    def ending(self) -> str:
        """After `stop`: how it ended, if it did so by itself."""
        return self._ending

    @property
    def log_note(self) -> str:
        return f" Its standard error is in {self._log}" if self._errors.strip() else ""

    def write(self, data: bytes) -> None:
        """Never waits, so a server that has stopped reading holds nothing up."""
        if not self._input.is_closing():
            self._input.write(data)

    async def stop(self) -> None:
        """Once begun, it completes even if cancelled."""
        await asyncio.shield(self._stopped())

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport
        adopt_session(transport.get_extra_info("subprocess"))
        pipe, output = transport.get_pipe_transport(0), transport.get_pipe_transport(1)
        assert isinstance(pipe, asyncio.WriteTransport)
        assert output
        self._input = pipe
        self.output.set_transport(output)

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 1:
            self.output.feed_data(data)
        else:
            self._errors = (self._errors + data)[-_MAX_LOG:]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.output.feed_eof()
        elif fd == 2:
            self._errors_closed.set()

    def process_exited(self) -> None:
        self._exited.set()
        self._stopped()  # a child of its own may hold the pipes open, and then nobody would notice

    def _stopped(self) -> asyncio.Task[None]:
        self._stopping = self._stopping or asyncio.create_task(self._stop(self.output.at_eof()))
        return self._stopping

    async def _stop(self, hung_up: bool) -> None:
        pid, by_itself = self._transport.get_pid(), hung_up or self._exited.is_set()
        sessions = {pid} if self._exited.is_set() else await asyncio.to_thread(_sessions_under, pid)
        self._input.close()
        await _at_most(_GRACE, self._exited)
        if by_itself and (status := self._transport.get_returncode()) is not None:
            how = (
                f"exited with status {status}" if status >= 0 else f"was ended by a signal: {signal.strsignal(-status)}"
            )
            self._ending = f"It {how}."
        await asyncio.gather(*map(end_session, sessions))
        await _at_most(_GRACE, self._exited, self._errors_closed)
        self._transport.close()
        if self._errors.strip():
            await asyncio.to_thread(self._save_log)

    def _save_log(self) -> None:
        try:
            self._log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._log.touch(0o600)
            self._log.write_bytes(self._errors)
        except OSError:
            self._errors = b""


async def _at_most(seconds: float, *events: asyncio.Event) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for event in events:
                await event.wait()


def _sessions_under(leader: int) -> set[int]:
    """Its own session, and those that its descendants have opened, as a browser that it drives does."""
    children = defaultdict(list)
    for pid, parent in _parents():
        children[parent].append(pid)
    sessions, waiting = {leader}, [leader]
    while waiting:
        pid = waiting.pop()
        waiting += children.pop(pid, ())
        with contextlib.suppress(OSError):
            sessions.add(os.getsid(pid))
    return sessions - {os.getsid(0)}


def _parents() -> Iterator[tuple[int, int]]:
    if os.path.exists("/proc/self/stat"):
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, IndexError):
                yield int(name), int(Path("/proc", name, "stat").read_bytes().rpartition(b") ")[2].split()[1])
    else:
        argv = ["/bin/ps", "-A", "-o", "pid=", "-o", "ppid="]
        numbers = [*map(int, subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True).stdout.split())]
        yield from zip(numbers[::2], numbers[1::2], strict=True)
