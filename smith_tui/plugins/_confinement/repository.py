"""Where git keeps a repository, and whether commands changed it, which no set of changed files can stand for."""

import filecmp
import os
import stat
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from smith_tui.plugins._confinement.policy import real

_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@dataclass(frozen=True)
class Repository:
    top: Path
    """Of the work tree."""
    own: Path
    """Git's folder for this work tree, with HEAD and the index."""
    common: Path
    """Git's folder for all work trees. It is `own`, or holds it."""


def repository_of(folder: Path) -> Repository | None:
    """Blocking."""
    top = next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)
    if top is None:
        return None
    own = common = top / ".git"
    with suppress(OSError):
        own = common = top / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
        common = own / os.fsdecode((own / "commondir").read_bytes()).strip()
    found = Repository(top, real(own), real(common))
    return found if (found.own / "HEAD").is_file() and not folder.is_relative_to(found.common) else None


def outside_git_folder(folder: Path) -> Path | None:
    """Where git keeps the repository, if `folder` is a subfolder of it or a linked work tree. Blocking."""
    found = repository_of(folder)
    return found.common if found and not found.common.is_relative_to(folder) else None


def ask_git(folder: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    """What git prints, or None if it fails. No program that the repository names is run. Blocking."""
    asking = ["git", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "--literal-pathspecs", *arguments]
    variables = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
    try:
        return subprocess.run(
            asking, cwd=folder, env=variables, input=given, capture_output=True, check=True, timeout=60
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def is_changed(upper: Path, lower: Path) -> bool:
    """`upper` is an overlay's layer over git's folder. A refresh of the index is no change. Blocking."""
    try:
        mode = upper.lstat().st_mode
        if stat.S_ISDIR(mode):
            return is_opaque(upper) or any(is_changed(upper / name, lower / name) for name in os.listdir(upper))
        if upper.suffix == ".lock":
            return False
        if not stat.S_ISREG(mode) or not lower.is_file():
            return True
        if filecmp.cmp(upper, lower, shallow=False):
            return False
        return upper.name != "index" or _staged(upper, lower.parent) != _staged(lower, lower.parent)
    except (OSError, subprocess.SubprocessError):
        return True


def is_opaque(upper: Path) -> bool:
    """Whether the folder under this one was removed, and this one made in its place."""
    try:
        return sys.platform == "linux" and os.getxattr(upper, "user.overlay.opaque") == b"y"
    except OSError:
        return False


def _staged(index: Path, git: Path) -> bytes:
    return subprocess.run(
        ["git", f"--git-dir={git}", "-c", "core.fsmonitor=false", "ls-files", "--stage", "-v", "-z"],
        env=os.environ | {"GIT_INDEX_FILE": str(index)},
        cwd=git,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=60,
    ).stdout
