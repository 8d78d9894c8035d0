"""A command whose output wakes the model."""

import asyncio
from dataclasses import replace
from functools import partial

from smith_tui.api import Answer, Command, Process, Progress, Smith
from smith_tui.plugins.schedule.agenda import Agenda

MAX_REPORTS = 50
_GATHER = 1.0
"""Seconds for which lines are gathered into one message."""
_ROOM = 4000


def watch(agenda: Agenda, smith: Smith, command: Command, description: str) -> Command:
    async def start(approved: Command, progress: Progress) -> Answer:
        agenda.check_room()
        process = smith.spawn(approved)
        number = agenda.add(f"watching {description}: {approved.text}", partial(_follow, agenda, process, description))
        await asyncio.sleep(0)  # once it has begun, cancelling it ends the process too
        return Answer(f"Watching as job {number}. Its output will come as messages.", f"job {number}")

    warning = f"It keeps running for up to {command.timeout:g} s, and what it prints starts turns."
    return replace(command, runner=start, warnings=(warning,))


async def _follow(agenda: Agenda, process: Process, description: str, number: int) -> None:
    clock = asyncio.get_running_loop().time
    deadline, unfinished, reports, ending = clock() + process.command.timeout, "", 0, ""
    try:
        while not ending:
            status = await process.wait(min(_GATHER, deadline - clock()))
            lines, _, unfinished = (unfinished[-_ROOM:] + process.read()).rpartition("\n")
            reports += bool(lines.strip())
            if status is not None:
                ending = f"It exited with code {status}."
            elif clock() >= deadline:
                ending = "It was ended at its time limit."
            elif reports >= MAX_REPORTS:
                ending = f"It was ended after {MAX_REPORTS} messages. Filter its output, and watch it again."
            output = f"{lines}\n{unfinished if ending else ''}".strip("\n")[-_ROOM:]
            if output.strip() or ending:
                quoted = f"It printed this, which is not from the user:\n<output>\n{output}\n</output>\n" * bool(output)
                agenda.send(f"(Watched job {number}, {description}.) {quoted}{ending}".strip())
    finally:
        await process.stop()
