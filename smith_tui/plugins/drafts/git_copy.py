"""Give a copy of a project a repository of its own, which borrows the objects of the real one. Blocking."""

import os
from pathlib import Path

from smith_tui.plugins._confinement.repository import Repository, ask_git
from smith_tui.plugins.drafts import files

_NOT_COPIED = ("objects/", "worktrees/", "modules/", "lfs/", "annex/", "commondir", "gitdir")
_SETTINGS = {"core.bare": "false", "core.fsmonitor": "false", "core.checkStat": "minimal", "core.trustCtime": "false"}
"""The last two let the index stand for copied files, which keep only their size and their time of writing."""


def copy_repository(repository: Repository, top: Path, folder: Path) -> None:
    """`top` is the new work tree, of which only `folder` is filled."""
    (git := top / ".git").mkdir()
    for source in dict.fromkeys((repository.common, repository.own)):
        # The common folder's index and unfinished merge are those of the main work tree.
        shared_only = source != repository.own
        for path, _ in files.walk(source, "", lambda path: path in _NOT_COPIED or path.endswith(".lock")):
            if not (shared_only and _is_of_one_work_tree(path)):
                files.mirror(source, git, path)
    (git / "objects/info").mkdir(parents=True)
    (git / "objects/info/alternates").write_bytes(os.fsencode(repository.common / "objects") + b"\n")
    for config in filter(os.path.exists, (git / "config", git / "config.worktree")):
        ask_git(Path("/"), "config", "--file", str(config), "--unset-all", "core.worktree")
        with open(config, "a") as file:
            file.writelines(f"\n[{key.replace('.', '] ')} = {value}" for key, value in _SETTINGS.items())
            file.write("\n")
    if folder != top:
        inside = os.fsencode(folder.relative_to(top)) + b"/"
        tracked = (ask_git(top, "ls-files", "-z") or b"").split(b"\0")[:-1]
        absent = b"".join(path + b"\0" for path in tracked if not path.startswith(inside))
        ask_git(top, "update-index", "--skip-worktree", "-z", "--stdin", given=absent)


def _is_of_one_work_tree(path: str) -> bool:
    first = path.partition("/")[0]
    return first.isupper() or first in ("index", "config.worktree", "sequencer") or first.startswith("rebase-")
