"""`Bash`: a fresh shell for each command, which starts where the last one ended."""

import asyncio
import os
import re
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import Field

from smith_tui.api import (
    Answer,
    Arguments,
    Command,
    Event,
    FileView,
    Progress,
    Smith,
    Tool,
    ToolError,
    tool,
    with_notices,
)
from smith_tui.plugins.claude.background import Tasks
from smith_tui.plugins.claude.overflow import Overflow

_USUAL, _LONGEST = 120_000, 600_000
_USUAL_BACKGROUND, _LONGEST_BACKGROUND = 1_800_000, 7_200_000
_MAY_MOVE = re.compile(r"\b(?:cd|pushd|popd)\b")
# The shell reports on a descriptor that was opened outside any sandbox, and that no script is likely to use.
_OPEN_REPORT = 'exec "$@" 219>"$0"'
_REPORT = "trap '{ builtin pwd -P >&219; } 2>/dev/null' EXIT; "


class BashArguments(Arguments):
    command: str
    timeout: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="Milliseconds: 120000 unless given, at most 600000"
    )
    description: str = Field("", description="What it does, in a few words")
    run_in_background: bool = Field(
        False, description="For servers and long jobs; 30 minutes unless given, at most 120"
    )
    unsandboxed: bool = Field(False, alias="dangerouslyDisableSandbox", description="Ask to leave the sandbox, if any")
    allowed_domains: list[str] = Field([], description="Ask for the network in the sandbox, if any")


class Shell:
    def __init__(self, smith: Smith, tasks: Tasks, overflow: Overflow) -> None:
        self._smith, self._tasks, self._overflow = smith, tasks, overflow
        self._folder = smith.folder
        smith.on_event(self._hear)

    def tool(self) -> Tool:
        @tool(
            "Bash",
            "Run a command in bash, with no terminal or input. A cd inside the project lasts to the next command; "
            "variables do not. Long output is cut and saved to a file. To read, search or change files, "
            "prefer Read, Grep, Glob and Edit.",
        )
        async def bash(arguments: BashArguments, files: FileView) -> Command:
            return self._plan(arguments, files)

        return bash

    def _plan(self, arguments: BashArguments, files: FileView) -> Command:
        if not arguments.command.strip():
            raise ToolError("The command is empty.")
        if not self._smith.nested and self._folder != files.folder and not self._folder.is_dir():
            gone, self._folder = self._folder, files.folder
            raise ToolError(f"The shell's folder, {gone}, is gone, so nothing was run. It is now {files.folder}.")
        folder = files.folder if self._smith.nested else self._folder
        if arguments.run_in_background:
            seconds = min(arguments.timeout or _USUAL_BACKGROUND, _LONGEST_BACKGROUND) / 1000
            warnings = ("It keeps running in the background.",)
            return Command(arguments.command, folder, seconds, self._tasks.start, warnings=warnings)
        seconds = min(arguments.timeout or _USUAL, _LONGEST) / 1000
        return Command(arguments.command, folder, seconds, self._run)

    async def _run(self, command: Command, progress: Progress) -> Answer:
        run = partial(self._smith.run_command, progress=progress, tracked=False)
        notice = ""
        if _MAY_MOVE.search(command.text):
            with tempfile.NamedTemporaryFile(prefix="smith-folder-") as report:
                wrap = (shutil.which("bash") or "/bin/bash", "-c", _OPEN_REPORT, report.name, *command.wrap)
                answer = await run(replace(command, text=_REPORT + command.text, wrap=wrap))
                ended_in = os.fsdecode(await asyncio.to_thread(report.read, 8192)).removesuffix("\n")
            answer = replace(answer, text=answer.text.replace(_REPORT, ""))  # a syntax error quotes the line
            notice = self._follow(command.folder, Path(ended_in or command.folder))
        else:
            answer = await run(command)
        return replace(answer, text=with_notices(await self._overflow.fitted(answer.text), [notice]))

    def _follow(self, start: Path, end: Path) -> str:
        if end == start:
            return ""
        if self._smith.nested:
            return f"In a subagent cd does not last: the next command starts in {start}."
        if end.is_relative_to(self._smith.folder):
            self._folder = end
            return f"The next command starts in {end}."
        self._folder = self._smith.folder
        return f"A cd out of the project does not last: the next command starts in {self._folder}."

    def _hear(self, event: Event) -> None:
        if event.type in ("switched", "rewound"):
            self._folder = self._smith.folder
