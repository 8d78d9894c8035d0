"""Where an agent works: the project itself, or a private view of it."""

from pathlib import Path
from typing import TYPE_CHECKING

from smith_tui.model.frozen import frozen
from smith_tui.workspace.mounts import NO_MOUNTS, Mounts

if TYPE_CHECKING:
    from smith_tui.workspace.draft import OpenDraft


@frozen
class Workspace:
    project: Path
    folder: Path
    """The project, or a copy of it that a plugin has made. A draft goes by the project's paths."""
    draft: "OpenDraft | None" = None

    @property
    def mounts(self) -> Mounts:
        return self.draft.mounts if self.draft else NO_MOUNTS

    @property
    def is_private(self) -> bool:
        """What changes in it is not the user's yet, so it needs no review and is no step of undo."""
        return self.folder != self.project

    def holds_privately(self, path: Path | str) -> bool:
        return self.is_private and Path(path).is_relative_to(self.folder)

    def in_project(self, path: Path) -> Path:
        """The path that rules know a file by."""
        real = path.resolve() if self.is_private else path
        return self.project / real.relative_to(self.folder) if self.holds_privately(real) else path
