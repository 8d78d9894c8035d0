"""Run the user's `setup` command in a new copy. Like a hook, it is theirs, and so is not confined."""

import asyncio
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from smith_tui.api import adopt_session, end_session

_PATIENCE = 600


async def run_setup(text: str, entering: Sequence[str], folder: Path, project: Path, log: Path) -> str:
    """A sentence on its failure. Empty if it succeeds."""
    try:
        with log.open("wb") as output:
            shell = subprocess.Popen(
                [*entering, "bash", "-c", "--", text],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=os.environ | {"SMITH_PROJECT": str(project), "PWD": str(folder)},
                start_new_session=True,
            )
    except (OSError, ValueError) as error:
        return f"The draft's setup command did not start: {error}."
    adopt_session(shell)
    try:
        status = await asyncio.wait_for(asyncio.to_thread(shell.wait), _PATIENCE)
    except TimeoutError:
        return f"The draft's setup command was ended after {_PATIENCE // 60} minutes. Its output is in {log}."
    finally:
        if shell.returncode is None:
            await end_session(shell.pid)
    return f"The draft's setup command failed with exit status {status}. Its output is in {log}." if status else ""
