"""Walk a folder in sorted order, leaving out .git and what git ignores. A .gitignore counts without a repository."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from smith_tui.workspace.ignores import IGNORE_FILE, Layers, is_ignored, layers_above, layers_in, own_rules
from smith_tui.workspace.mounts import NO_MOUNTS, Mounts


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
    mounts: Mounts = NO_MOUNTS,
) -> Iterator[Entry]:
    """Everything under `root`, lazily, in the order of its paths as strings. Links are listed but not followed.

    Rules above `root` count up to the top of its repository or, without one, up to `project`. They are all set aside
    if `ignored` files are wanted, or if `root` is itself ignored: whoever names such a folder wants to see into it.
    """
    skipped = Skipped() if skipped is None else skipped
    prefix = os.path.join(root, "")

    def children(folder: str, layers: Layers | None) -> Iterator[tuple[Entry, Layers | None]]:
        try:
            with os.scandir(mounts.on_disk(Path(prefix + folder)) if mounts else prefix + folder) as listing:
                items = {item.name + "/" * item.is_dir(follow_symlinks=False): item for item in listing}
        except OSError:
            skipped.unreadable.append(folder or "./")
            return
        if layers is not None and not items.keys().isdisjoint((IGNORE_FILE, ".git/", ".git")):
            layers = layers_in(Path(prefix + folder), layers, own_rules(Path(prefix + folder), mounts))
        for name in sorted(items.keys() - {".git/", ".git"}):
            entry = Entry(folder + name, items[name].is_file(follow_symlinks=False), items[name].is_symlink())
            if hides and hides(entry):
                skipped.hidden += 1
            elif layers and is_ignored(prefix + entry.path, name, layers):
                skipped.ignored.append(entry.path)
            else:
                yield entry, layers

    # A stack rather than recursion, since folders can nest deeper than Python's calls.
    stack = [children("", None if ignored else layers_above(root, project or root, mounts))]
    while stack:
        for entry, layers in stack[-1]:
            yield entry
            if entry.path.endswith("/"):
                stack.append(children(entry.path, layers))
                break
        else:
            stack.pop()
