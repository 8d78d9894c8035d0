"""What a draft needs of a mechanism. Paths are from the project, and a folder's ends in a slash."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from smith_tui.plugins.drafts.files import PARTIAL, State

Skip = Callable[[str], bool]


@dataclass
class Scan:
    """Where the draft may differ from what it started from."""

    files: set[str] = field(default_factory=set)
    made: set[str] = field(default_factory=set)
    """Empty folders that the project lacks."""
    removed: set[str] = field(default_factory=set)
    """Folders."""
    ignored: set[str] = field(default_factory=set)
    """Files and folders that were not looked into."""
    private: set[str] = field(default_factory=set)
    """Each `.git` and `.smith` with changes, other than the project's own repository."""
    unreadable: set[str] = field(default_factory=set)

    def sets_aside(self, path: str, is_ignored: Skip) -> bool:
        name = path.removesuffix("/").rpartition("/")[2]
        if name in (".git", ".smith"):
            self.private.add(path)
        elif name != PARTIAL:
            if not is_ignored(path):
                return False
            self.ignored.add(path)
        return True


class View(Protocol):
    """All of it works while the draft is closed."""

    def scan(self, is_ignored: Skip) -> Scan: ...

    def read(self, path: str) -> State:
        """The file as the draft has it."""

    def written_in(self, path: str) -> list[str]:
        """The files at or under an ignored path that commands wrote or deleted."""

    def started_from_project(self, path: str) -> bool:
        """Whether the project's file is surely still what the draft showed before it changed the file."""

    def git_folders(self) -> tuple[Path, Path] | None:
        """What the draft has written of the repository, and what to compare that with."""
