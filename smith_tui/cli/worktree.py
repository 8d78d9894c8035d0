"""`--worktree NAME`: start in a git worktree, which is made if it is not there yet."""

import os
import subprocess
import sys

from smith_tui.model.errors import SmithError
from smith_tui.model.paths import at_home
from smith_tui.plugins.worktrees.git import Repository
from smith_tui.settings.paths import Paths
from smith_tui.ui.drawing.safe import visible


def enter_worktree(paths: Paths, name: str) -> Paths:
    repository = Repository(paths.folder, paths.data)
    worktree = repository.named(name)
    if not worktree.path.is_dir():
        done = subprocess.run(repository.adding(worktree), shell=True, cwd=paths.folder, capture_output=True)
        if done.returncode:
            raise SmithError(f"The worktree was not made. {os.fsdecode(done.stderr).strip()}")
        repository.copy_included(worktree)
    folder = repository.folder_in(worktree)
    print(visible(f"Working in {at_home(folder)}, on {worktree.branch or 'a detached HEAD'}."), file=sys.stderr)
    os.chdir(folder)
    return Paths.of(folder)
