"""Run a command against an overlay of the project, where its writes go to a layer that is read and thrown away."""

import asyncio
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from smith_tui.api import Command, Progress, Rehearsal, Smith, ToolError
from smith_tui.plugins._confinement.bubblewrap import Bubblewrap, Layer
from smith_tui.plugins._confinement.mechanisms import Mechanism, failure_of
from smith_tui.plugins._confinement.policy import Policy, real
from smith_tui.plugins._confinement.repository import is_changed, outside_git_folder
from smith_tui.plugins._confinement.scratch import remove
from smith_tui.plugins.sandbox.upper import read_upper

_CLOCK_TICK = 0.01
"""Seconds by which a file's time stamp can lag behind the clock."""
_GIT_OUTSIDE = (
    "This was only a rehearsal, and nothing of it was kept: the command changes the repository in {}, "
    "which the sandbox cannot write to. To run it for real, ask to run it outside the sandbox."
)
_QUIRKS = {
    "Invalid cross-device link": "In a rehearsal only mv can rename a folder that was there before.",
    "Value too large for defined data type": "A rehearsal cannot change files of another owner or group.",
}


@dataclass(frozen=True)
class Overlay:
    bubblewrap: Bubblewrap
    place: Path
    """Where the layers go."""

    async def rehearse(
        self, smith: Smith, command: Command, progress: Progress, policy: Policy, keep_temporary: bool
    ) -> Rehearsal:
        """Nothing has been approved yet, so it gets no network and no other folder.

        A repository outside the folder gets a layer too, or a failed commit would pass for a part of the work.
        """
        git = await asyncio.to_thread(outside_git_folder, policy.folder)
        may_write_git = git and any(map(git.is_relative_to, policy.writable))
        policy = replace(policy, writable=(git,) if git else (), network=False)
        temporary = self.bubblewrap.scratch.temporary
        lowers = [policy.folder, *policy.writable, *([] if keep_temporary else [temporary])]
        try:
            with _layers(self.place, lowers) as layers:
                started = time.time_ns()
                wrap, _ = await asyncio.gather(
                    asyncio.to_thread(self.bubblewrap.wrap, policy, layers), asyncio.sleep(_CLOCK_TICK)
                )
                answer = await smith.run_command(replace(command, wrap=(*wrap, *command.wrap)), progress, tracked=False)
                upper = layers[policy.folder].upper
                trial = await asyncio.to_thread(read_upper, upper, policy.folder, started, answer, policy.reserved)
                changes_git = await asyncio.to_thread(is_changed, layers[git].upper, git) if git else False
                if changes_git:
                    if not may_write_git:
                        raise ToolError(_GIT_OUTSIDE.format(git))
                    trial = replace(trial, changes_git=True)
                notes = [note for sign, note in _QUIRKS.items() if sign in answer.text]
                if temporary in layers and await asyncio.to_thread(_holds_files, layers[temporary].upper):
                    notes.append("Not included: what it wrote in the temporary folder.")
        except OSError as error:
            raise ToolError(f"The rehearsal failed, and nothing was changed: {error}") from None
        return replace(trial, warnings=(*trial.warnings, *notes))


def find_overlay(mechanism: Mechanism, folder: Path, data_folder: Path) -> Overlay | str:
    """One that mounts on `folder`, or why there is none. Blocking."""
    if not isinstance(mechanism, Bubblewrap):
        return f"{mechanism.name} has no overlay"
    why = "there is no place outside the project for its layers"
    for place in (mechanism.scratch.top, real(data_folder), Path("/dev/shm")):
        for bubblewrap in () if place.is_relative_to(folder) else (replace(mechanism, mounts_overlays=True), mechanism):
            try:
                with _layers(place, [folder]) as layers:
                    # Without these attributes an overlay mounts, but cannot replace a folder.
                    os.setxattr(layers[folder].work, "user.smith", b"")
                    why = failure_of(bubblewrap.wrap(Policy(folder), layers), folder)
            except OSError:
                break
            if not why:
                return Overlay(bubblewrap, place)
    return why


@contextmanager
def _layers(place: Path, lowers: Sequence[Path]) -> Iterator[dict[Path, Layer]]:
    top = Path(tempfile.mkdtemp(prefix="smith-rehearsal-", dir=place))
    try:
        layers = {lower: Layer(top / f"upper{number}", top / f"work{number}") for number, lower in enumerate(lowers)}
        for lower, layer in layers.items():
            layer.work.mkdir()
            layer.upper.mkdir()
            layer.upper.chmod(lower.stat().st_mode | 0o700)
        yield layers
    finally:
        _discard(top)


def _discard(top: Path) -> None:
    """Off the event loop, if this is on it. The loop finishes such work before it closes."""
    try:
        asyncio.get_running_loop().run_in_executor(None, remove, top)
    except RuntimeError:
        remove(top)


def _holds_files(upper: Path) -> bool:
    return any(files for _, _, files in os.walk(upper))
