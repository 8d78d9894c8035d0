"""What a draft needs of a mechanism. Paths are from the project, and a folder's ends in a slash."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Protocol

from smith_tui.api import FileState, ignore_test
from smith_tui.plugins._confinement.namespaces import Namespaces
from smith_tui.plugins.drafts.files import PARTIAL, State

Skip = Callable[[str], bool]
CACHES = ("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/")
"""These count as ignored, whatever git says, and a review does not name them."""
_IN_CACHE = re.compile(f"(?:^|/)(?:{'|'.join(map(re.escape, CACHES))})")


def ignored_by(project: Path, read: Callable[[str], State]) -> Skip:
    """A test of what is ignored, going by the .gitignore files that `read` gives."""

    @cache
    def rules_in(folder: str) -> bytes:
        found = read(f"{folder}.gitignore")
        return found.data if isinstance(found, FileState) and not found.is_link else b""

    def ignores_itself(folder: str) -> bool:
        """As a virtual environment does."""
        return [line for line in rules_in(folder).splitlines() if line and not line.startswith(b"#")] == [b"*"]

    test = ignore_test(project, rules_in)
    return lambda path: bool(_IN_CACHE.search(path)) or test(path) or (path.endswith("/") and ignores_itself(path))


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
    """Only `folder` and `refresh` need the draft to be open. Methods block, and raise `OSError`."""

    @property
    def inside(self) -> Path: ...

    @property
    def variables(self) -> Mapping[str, str]:
        """What git needs in its environment to work in it."""

    def folder(self, namespaces: Namespaces | None) -> Path: ...

    def refresh(self, namespaces: Namespaces | None, is_ignored: Skip) -> None: ...

    def reset_git(self, namespaces: Namespaces | None) -> None:
        """Have the draft's repository be the project's again."""

    def scan(self, is_ignored: Skip) -> Scan: ...

    def read(self, path: str) -> State:
        """The file as the draft has it."""

    def written_in(self, path: str) -> list[str]:
        """The files at or under an ignored path that commands wrote or deleted."""

    def started_from_project(self, path: str) -> bool:
        """Whether the project's file is surely still what the draft showed before it changed the file."""

    def git_folders(self) -> tuple[Path, Path] | None:
        """What the draft has written of the repository, and what to compare that with."""
