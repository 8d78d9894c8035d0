"""Finding, making and judging git worktrees. All of it blocks."""

import hashlib
import os
import re
import secrets
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from smith_tui.api import ToolError

_NAME = re.compile(r"(?=.{1,64}$)[\w][\w.-]*(/[\w][\w.-]*)*", re.ASCII)
INCLUDE_FILE = ".worktreeinclude"


@dataclass(frozen=True)
class Worktree:
    path: Path
    branch: str
    """Empty where HEAD is detached."""


class Repository:
    def __init__(self, folder: Path, data: Path) -> None:
        """New worktrees go beside `data`, Smith's own folder, since commands and edits must be free to use them."""
        try:
            self.top = Path(_git(folder, "rev-parse", "--show-toplevel").rstrip("\n"))
        except ToolError as error:
            raise ToolError(f"A worktree needs a git repository. {error}") from None
        self._below = folder.relative_to(self.top)
        main = self.worktrees()[0].path
        self._home = (
            data.with_name(f"{data.name}-worktrees") / f"{main.name}-{hashlib.sha256(bytes(main)).hexdigest()[:8]}"
        )

    def worktrees(self) -> list[Worktree]:
        """The main one comes first."""
        blocks = _git(self.top, "worktree", "list", "--porcelain").strip("\n").split("\n\n")
        rows = [dict(line.partition(" ")[::2] for line in block.split("\n")) for block in blocks]
        return [Worktree(Path(row["worktree"]), row.get("branch", "").removeprefix("refs/heads/")) for row in rows]

    def named(self, name: str) -> Worktree:
        """It may not exist yet. Without a name, it gets a random one."""
        name = name or secrets.token_hex(4)
        if not _NAME.fullmatch(name) or ".." in name or name.endswith((".", ".lock")):
            raise ToolError(f'"{name}" cannot name a worktree: use up to 64 letters, digits, ".", "_", "-" and "/".')
        branch = f"worktree-{name}"
        usual = Worktree(self._home.resolve() / name.replace("/", "+"), branch)
        return next((each for each in self.worktrees() if branch == each.branch or usual.path == each.path), usual)

    def at(self, path: Path) -> Worktree:
        if found := next((each for each in self.worktrees() if each.path == path.resolve()), None):
            return found
        raise ToolError(f"{path} is not a worktree of this repository. `git worktree list` names them.")

    def is_own(self, worktree: Worktree) -> bool:
        return worktree.path.is_relative_to(self._home.resolve())

    def folder_in(self, worktree: Worktree) -> Path:
        """The one that matches the folder in which Smith works now, if it is there."""
        return folder if (folder := worktree.path / self._below).is_dir() else worktree.path

    def adding(self, worktree: Worktree) -> str:
        """The command that makes it from HEAD, or from its branch if that is left from an earlier time."""
        if _git(self.top, "for-each-ref", f"refs/heads/{worktree.branch}"):
            return shlex.join(["git", "worktree", "add", "--force", str(worktree.path), worktree.branch])
        return shlex.join(["git", "worktree", "add", "-b", worktree.branch, str(worktree.path), "HEAD"])

    def removing(self, worktree: Worktree, force: bool) -> str:
        """Without `force`, git itself refuses once more if a file has changed meanwhile."""
        remove = shlex.join(["git", "worktree", "remove", *["--force"] * force, str(worktree.path)])
        return f"{remove} && {shlex.join(['git', 'branch', '-D', worktree.branch])}" if worktree.branch else remove

    def copy_included(self, worktree: Worktree) -> int:
        """The files that `.worktreeinclude` names and git ignores. Links are passed over, and nothing is replaced."""
        if not (self.top / INCLUDE_FILE).is_file():
            return 0
        listed = _git(self.top, "ls-files", "-z", "--others", "--ignored", f"--exclude-from={INCLUDE_FILE}")
        names = _git(self.top, "check-ignore", "-z", "--stdin", stdin=listed, statuses=(0, 1)).split("\0")[:-1]
        names = [name for name in names if not (self.top / name).is_symlink() and (self.top / name).is_file()]
        for name in names:
            target = worktree.path / name
            if not os.path.lexists(target) and target.parent.resolve().is_relative_to(worktree.path):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.top / name, target)
        return len(names)

    def work_in(self, worktree: Worktree) -> tuple[list[str], list[str]]:
        """Its uncommitted files, and the commits that no other branch has. Asked afresh each time."""
        status = _git(worktree.path, "status", "--porcelain", "--untracked-files=all", "--no-renames")
        others = ["--not", f"--exclude={worktree.branch}", "--branches", "--remotes", "--tags"]
        commits = _git(worktree.path, "log", "--no-show-signature", "--format=%h %s", "HEAD", *others)
        return [line[3:] for line in status.splitlines()], commits.splitlines()


def _git(folder: Path, *arguments: str, stdin: str = "", statuses: tuple[int, ...] = (0,)) -> str:
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.quotePath=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, input=os.fsencode(stdin), capture_output=True)
    except OSError as error:
        raise ToolError(f"Cannot run git in {folder}: {error.strerror}.") from None
    if done.returncode not in statuses:
        raise ToolError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)
