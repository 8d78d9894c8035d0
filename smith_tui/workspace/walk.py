"""Walk a folder in sorted order, leaving out .git and whatever .gitignore files name, in a repository or not."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from smith_tui.workspace.ignores import Ignores

_Scopes = tuple[tuple[int, Ignores], ...]
"""Rules in force, innermost first, each with the length of the absolute path of the folder that it governs."""


class Entry(NamedTuple):
    path: str
    """Relative to the root. A folder's ends in a slash."""
    is_file: bool
    """A regular file: not a folder, link, pipe or device."""
    is_link: bool


@dataclass(slots=True)
class Skipped:
    """What a walk left out, as paths relative to its root."""

    ignored: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    hidden: int = 0


def walk(
    root: Path,
    *,
    project: Path | None = None,
    ignored: bool = False,
    hides: Callable[[Entry], bool] | None = None,
    skipped: Skipped | None = None,
) -> Iterator[Entry]:
    """Everything under `root`, lazily, in the order of its paths as strings. Links are listed but not followed.

    Rules above `root` count up to the top of its repository or, without one, up to `project`. They are all set aside
    if `ignored` files are wanted, or if `root` is itself ignored: whoever names such a folder wants to see into it.
    """
    skipped = Skipped() if skipped is None else skipped
    prefix = os.path.join(root, "")

    def children(folder: str, scopes: _Scopes | None) -> Iterator[tuple[Entry, _Scopes | None]]:
        try:
            with os.scandir(prefix + folder) as listing:
                items = {item.name + "/" * item.is_dir(follow_symlinks=False): item for item in listing}
        except OSError:
            skipped.unreadable.append(folder or "./")
            return
        if scopes is not None and not items.keys().isdisjoint((".gitignore", ".git/", ".git")):
            scopes = _enter(Path(prefix + folder), scopes)
        for name in sorted(items.keys() - {".git/", ".git"}):
            entry = Entry(folder + name, items[name].is_file(follow_symlinks=False), items[name].is_symlink())
            if hides and hides(entry):
                skipped.hidden += 1
            elif scopes and _is_ignored(prefix + entry.path, name, scopes):
                skipped.ignored.append(entry.path)
            else:
                yield entry, scopes

    # A stack rather than recursion, since folders can nest deeper than Python's calls.
    stack = [children("", None if ignored else _above(root, project or root))]
    while stack:
        for entry, scopes in stack[-1]:
            yield entry
            if entry.path.endswith("/"):
                stack.append(children(entry.path, scopes))
                break
        else:
            stack.pop()


def _above(root: Path, project: Path) -> _Scopes | None:
    """The rules that reach `root` from the folders above it, or None if they ignore it."""
    folders = [root, *root.parents]
    outermost = project if project in folders else root
    top = next((folder for folder in folders if os.path.lexists(folder / ".git")), outermost)
    scopes: _Scopes = ()
    for folder in reversed(folders[: folders.index(top)]):
        scopes = _enter(folder.parent, scopes)
        if _is_ignored(f"{folder}/", f"{folder.name}/", scopes):
            if not project.is_relative_to(folder):
                return None
            scopes = ()  # The project lies in an ignored folder of some outer repository, but has rules of its own.
    return scopes


def _enter(folder: Path, scopes: _Scopes) -> _Scopes:
    if os.path.lexists(folder / ".git"):
        scopes = ()
    length = len(os.path.join(folder, ""))
    found = (Ignores.read(folder / name) for name in (".gitignore", ".git/info/exclude"))
    return (*((length, rules) for rules in found if rules), *scopes)


def _is_ignored(path: str, name: str, scopes: _Scopes) -> bool:
    for length, rules in scopes:
        if (verdict := rules.verdict(path[length:], name)) is not None:
            return verdict
    return False
