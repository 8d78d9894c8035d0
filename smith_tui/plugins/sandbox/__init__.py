"""Run commands in a sandbox, and rehearse them in a draft of the project."""

import tempfile
from pathlib import Path

from smith_tui.api import Action, Call, Command, Smith, SmithError, ToolError
from smith_tui.plugins._confinement.mechanisms import choose
from smith_tui.plugins._confinement.scratch import Scratch, remove
from smith_tui.plugins.sandbox.guard import Guard
from smith_tui.plugins.sandbox.leaving import offer_ways_out
from smith_tui.plugins.sandbox.options import Options
from smith_tui.plugins.sandbox.rehearsal import find_stage


def setup(smith: Smith) -> None:
    guard: Guard | None = None
    problem = ""

    async def confine(call: Call) -> Action | None:
        if guard:
            return await guard.confine(call)
        if isinstance(call.action, Command):
            raise ToolError(f"The sandbox cannot start, so the command was not run. {problem}")
        return None

    # First of all: a plugin whose setup fails is set aside, and only its guards stay.
    smith.before_call(confine)
    try:
        options = Options.read(smith.settings, "[plugin.sandbox]")
    except SmithError as error:
        problem = str(error)
        raise SmithError(f"{problem} Until that is put right, commands are refused.") from None
    guard = Guard(smith, options)
    offer_ways_out(smith, options)
    smith.after_call(guard.explain)
    smith.on_start(guard.start)
    smith.on_close(guard.close)


def diagnose(folder: Path) -> tuple[bool, str]:
    """Whether all of the sandbox works in this folder, and what was found. Blocking."""
    with tempfile.TemporaryDirectory() as data:
        scratch = Scratch(Path(data))
        try:
            mechanism, passed_over = choose(scratch)
            stage = find_stage(mechanism, folder, Path(data))
        except (ToolError, OSError) as error:
            return False, str(error)
        finally:
            remove(scratch.top)
    if isinstance(stage, str):
        found = [f"{mechanism.name}.", passed_over, mechanism.shortfall, f"No rehearsal: {stage}."]
        return False, " ".join(filter(None, found))
    return True, f"{mechanism.name}, with rehearsal"
