"""What one command may touch, whichever mechanism enforces it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from smith_tui.plugins._confinement.namespaces import Namespaces

_GIT_FILES = ("config", "config.worktree", "worktrees/*/commondir", "worktrees/*/config.worktree")


@dataclass(frozen=True)
class Policy:
    """Its paths have no links in them."""

    folder: Path
    writable: tuple[Path, ...] = ()
    """Beside `folder` and the temporary folder."""
    protected: tuple[Path, ...] = ()
    """Read-only though they are in a writable folder."""
    reserved: tuple[Path, ...] = ()
    """Folders that would be protected if they held anything, and so may not be made or filled."""
    hidden: tuple[Path, ...] = ()
    network: bool = False
    readable: tuple[Path, ...] = ()
    """These stay in sight even if they are in the system's temporary folder."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Changes to the environment. An empty value removes the variable."""
    namespaces: Namespaces | None = None
    """It runs in these, and without `network` it has their loopback."""

    def seen(self, path: Path) -> Path:
        """Where Smith's process finds what the command will find at `path`."""
        return self.namespaces.root / path.relative_to("/") if self.namespaces else path

    def launching(self, *kinds: str) -> list[str]:
        """Arguments for `launch.py` that set the variables, and enter the namespaces along with these kinds."""
        words = [word for name, value in self.variables.items() for word in ("--set", name, value)]
        if self.namespaces:
            words += self.namespaces.entering(*kinds, *([] if self.network else ["net"]))
        return words


def policy_for(
    folder: Path,
    writable: Sequence[Path],
    own_folders: Sequence[Path],
    hidden: Sequence[Path],
    network: bool,
    git: Path | None = None,
) -> Policy:
    """`git` is a repository's own folder outside `folder`, which is writable too. Blocking."""
    folder = real(folder)
    others = tuple(real(path) for path in (*writable, git) if path and os.path.exists(path))
    protected, reserved = [], []
    settings = [*_git_settings(folder / ".git"), *(_git_settings(git) if git else ())]
    for path in map(real, (folder / ".smith", *own_folders, *settings)):
        if not any(root in path.parents for root in (folder, *others)):
            continue
        if _holds_something(path):
            protected.append(path)
            continue
        outermost = next(each for each in (path, *path.parents) if os.path.exists(each.parent))
        if os.path.isdir(outermost) or os.access(outermost.parent, os.W_OK):
            reserved.append(outermost)
    return Policy(folder, others, tuple(protected), tuple(dict.fromkeys(reserved)), tuple(hidden), network)


def real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def _git_settings(git: Path) -> Iterator[Path]:
    """What tells git to run programs: in a repository, its submodules and its other work trees."""
    if os.path.isfile(git):
        yield git  # it names the repository, as in a linked work tree
    elif os.path.isdir(git):
        yield git / "hooks"
        yield from (path for pattern in _GIT_FILES for path in git.glob(pattern))
        for parent, folders, files in os.walk(git / "modules"):
            if "HEAD" in files:
                folders.clear()
                yield from _git_settings(Path(parent))


def _holds_something(path: Path) -> bool:
    try:
        return bool(os.listdir(path))
    except OSError:
        return os.path.exists(path)
