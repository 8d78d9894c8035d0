"""Whether a rehearsal changed a git repository, which no set of changed files can stand for."""

import filecmp
import os
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

from smith_tui.plugins.sandbox.policy import real


def outside_git_folder(folder: Path) -> Path | None:
    """Where git keeps the repository, if `folder` is a subfolder of it or a linked work tree. Blocking."""
    git = next((above / ".git" for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)
    if git is None:
        return None
    with suppress(OSError):
        git = git.parent / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
        git /= os.fsdecode((git / "commondir").read_bytes()).strip()
    git = real(git)
    return git if git.is_dir() and not git.is_relative_to(folder) and not folder.is_relative_to(git) else None


def is_changed(upper: Path, lower: Path) -> bool:
    """`upper` is an overlay's layer over git's folder. A refresh of the index is no change. Blocking."""
    try:
        mode = upper.lstat().st_mode
        if stat.S_ISDIR(mode):
            return is_opaque(upper) or any(is_changed(upper / name, lower / name) for name in os.listdir(upper))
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
        return os.getxattr(upper, "user.overlay.opaque") == b"y"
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
