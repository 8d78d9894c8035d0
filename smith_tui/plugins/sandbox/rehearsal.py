"""Rehearse a command in a draft of its own, which is read and then thrown away."""

import asyncio
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from smith_tui.api import Answer, ChangeSet, Command, Progress, Rehearsal, Smith, SmithError, ToolError
from smith_tui.plugins._confinement.bubblewrap import Bubblewrap
from smith_tui.plugins._confinement.hidden import Hidden
from smith_tui.plugins._confinement.mechanisms import Mechanism
from smith_tui.plugins._confinement.scratch import remove
from smith_tui.plugins.drafts.changes import MAX_FILES, TOO_MUCH
from smith_tui.plugins.drafts.confinement import Access
from smith_tui.plugins.drafts.diagnosis import try_overlay
from smith_tui.plugins.drafts.draft import Draft
from smith_tui.plugins.drafts.options import Options
from smith_tui.plugins.drafts.store import Drafts

_QUIRKS = {
    "Invalid cross-device link": "In a rehearsal only mv can rename a folder that was there before.",
    "Value too large for defined data type": "A rehearsal cannot change files of another owner or group.",
}


@dataclass(frozen=True)
class Stage:
    """Where rehearsals of commands in `folder` can take place."""

    folder: Path
    place: Path
    sandbox: Bubblewrap

    async def rehearse(
        self, smith: Smith, hidden: Hidden, command: Command, progress: Progress, keep_temporary: bool
    ) -> Rehearsal:
        """Nothing has been approved yet, so it gets no network and no other folder."""
        top = draft = None
        try:
            top = Path(await asyncio.to_thread(tempfile.mkdtemp, prefix="smith-rehearsal-", dir=self.place))
            store = Drafts(top / "drafts", self.folder, Options(mechanism="overlay"), durable=False)
            draft, layer = await asyncio.to_thread(store.create, "", ""), None if keep_temporary else top / "tmp"
            await draft.open(Access(smith, (), hidden, self.sandbox, self.sandbox.scratch.temporary, layer))
            if not (confined := await asyncio.to_thread(draft.confine, command)):
                raise SmithError(draft.why_unconfined)
            answer = await smith.run_command(confined, progress, tracked=False)
            await draft.close()
            return await asyncio.to_thread(_outcome, draft, answer, layer)
        except (OSError, SmithError) as error:
            raise ToolError(f"The rehearsal failed, and nothing was changed. {error}") from None
        finally:
            if draft:
                await draft.close()
            if top:  # the loop finishes such work before it closes
                asyncio.get_running_loop().run_in_executor(None, remove, top)


def find_stage(mechanism: Mechanism, folder: Path, data_folder: Path) -> Stage | str:
    """One that works, or why there is none. Blocking."""
    if not isinstance(mechanism, Bubblewrap):
        return f"{mechanism.name} has no overlay"
    why = "there is no place outside the project for its changes"
    for place in (mechanism.scratch.top, data_folder.resolve(), Path("/dev/shm")):
        if place.is_relative_to(folder) or not os.access(place, os.W_OK):
            continue
        top = Path(tempfile.mkdtemp(prefix="smith-rehearsal-", dir=place))
        try:
            why, _ = try_overlay(folder, top)
        finally:
            remove(top)
        if not why:
            return Stage(folder, place, mechanism)
    return why


def _outcome(draft: Draft, answer: Answer, temporary_layer: Path | None) -> Rehearsal:
    """Ignored files are part of what the command would do, so only caches stay behind."""
    found = draft.changes()
    wanted = found.ignored
    if wanted and sum(wanted.values()) <= MAX_FILES:
        found = draft.changes(wanted)
    if sum(wanted.values()) > MAX_FILES or TOO_MUCH in found.held_back.values():
        too_much = f"No change is included: {TOO_MUCH}. To keep the changes, run the command for real."
        return Rehearsal(answer, ChangeSet(()), (too_much,), changes_git=found.touched_git)
    if found.conflicts:
        raise SmithError(f"{_listed(found.conflicts)} changed on disk meanwhile. Run it again.")
    emptied = {folder for change in found.changes.changes if not change.after for folder in change.path.parents}
    left_out = {
        "empty folders": list(found.made_folders),
        "removal of empty folders": [name for name in found.removed_folders if draft.project / name not in emptied],
    }
    for name, why in found.held_back.items():
        left_out.setdefault(why, []).append(name)
    warnings = [f"Not included ({kind}): {_listed(names)}." for kind, names in left_out.items() if names]
    warnings += [*found.warnings, *(note for sign, note in _QUIRKS.items() if sign in answer.text)]
    if temporary_layer and any(files for _, _, files in os.walk(temporary_layer / "upper")):
        warnings.append("Not included: what it wrote in the temporary folder.")
    removed = tuple(draft.project / name for name in found.removed_folders)
    return Rehearsal(answer, found.changes, tuple(warnings), removed, found.touched_git)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
