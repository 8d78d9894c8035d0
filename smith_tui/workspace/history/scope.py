"""Which names the history follows. Ignore files are read only when a name has to be judged."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from smith_tui.workspace.ignores import Ignores

IGNORE_FILE = ".gitignore"
_ALWAYS_IGNORED = frozenset({".git", ".hg", ".jj", ".svn", ".venv", "__pycache__", "node_modules"})


@dataclass
class Scope:
    """The ignore rules that hold in one folder."""

    folder: str
    """Absolute, ending in a slash."""
    above: "Scope | None"
    key: int = 1
    """Differs once a .gitignore here or above has changed."""
    ignores_all: bool = False
    """The folder is ignored, and is entered only for files that git tracks."""

    @cached_property
    def rules(self) -> tuple[tuple[int, Ignores], ...]:
        """Innermost first, each with the length of the path of its folder. A repository starts afresh."""
        names = [name for name in (IGNORE_FILE, ".git/info/exclude") if os.path.exists(self.folder + name)]
        own = tuple((len(self.folder), rules) for name in names if (rules := Ignores.read(Path(self.folder, name))))
        return own + self.above.rules if self.above and not os.path.lexists(self.folder + ".git") else own

    def ignores(self, name: str, is_folder: bool) -> bool:
        if self.ignores_all or name in _ALWAYS_IGNORED:
            return True
        name += "/" * is_folder
        for length, rules in self.rules:
            if (verdict := rules.verdict(self.folder[length:] + name, name)) is not None:
                return verdict
        return False


class Scopes:
    """Paths are relative to the project."""

    def __init__(self, project: Path, store: Path) -> None:
        self._project = project
        self._root = os.path.join(project, "")
        self._shallow = is_home_or_above(project)
        self._own = {str(store), str(store.parent)}
        self._tracked: set[str] = set()

    def follow(self, tracked: Iterable[str]) -> None:
        """Follow these files although they are ignored."""
        for file in tracked:
            path = file
            while path and path not in self._tracked:
                self._tracked.add(path)
                path = path.rpartition("/")[0]

    def enter(self, above: Scope | None, path: str, rules_stamp: int | None) -> Scope:
        if above is None:
            return Scope(self._root, self._outer, hash((1, rules_stamp or 0)))
        key = above.key if rules_stamp is None else hash((above.key, rules_stamp))
        forced = bool(self._tracked) and path[:-1] in self._tracked
        return Scope(self._root + path, above, key, forced and above.ignores(os.path.basename(path[:-1]), True))

    def ignores(self, scope: Scope, path: str, is_folder: bool) -> bool:
        if is_folder and (self._shallow or self._root + path in self._own):
            return True
        return path not in self._tracked and scope.ignores(path.rpartition("/")[2], is_folder)

    @cached_property
    def _outer(self) -> Scope | None:
        """The rules from the top of an enclosing repository down, unless they ignore the project itself."""
        folders = [self._project, *self._project.parents]
        top = next((index for index, folder in enumerate(folders) if os.path.lexists(folder / ".git")), 0)
        scope: Scope | None = None
        for folder in reversed(folders[:top]):
            scope = Scope(os.path.join(folder.parent, ""), scope)
            scope = None if scope.ignores(folder.name, True) else scope
        return scope


def is_home_or_above(folder: Path) -> bool:
    """Such a folder holds keys, mail and cloud drives, which are not to be copied or even listed unasked."""
    return Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)
