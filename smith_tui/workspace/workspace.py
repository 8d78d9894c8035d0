"""Where an agent works: the project itself, or a private view of it."""

from pathlib import Path

from smith_tui.model.frozen import frozen


@frozen
class Workspace:
    project: Path
    folder: Path
    """Where its files are."""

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
