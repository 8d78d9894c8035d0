"""The sandbox's own files. They are outside the project."""

import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path


class Scratch:
    def __init__(self, data_folder: Path, top: Path | None = None, temporary: Path | None = None) -> None:
        """Without `top`, they go in a new temporary folder. Blocking."""
        self.top = Path(top or tempfile.mkdtemp(prefix="smith-sandbox-")).resolve()
        self.temporary = temporary or self.top / "tmp"
        """The commands' private temporary folder."""
        self.stand_in = self.top / "stand-in"
        """What commands find in place of a reserved folder. `git clean` and `git stash -u` pass it by."""
        self.temporary.mkdir(parents=True, exist_ok=True)
        self.stand_in.mkdir(parents=True, exist_ok=True)
        (self.stand_in / ".gitignore").write_text("*\n")
        self.lock = data_folder / "running.lock"
        """Held while any sandbox runs in this project, whichever Smith started it."""
        try:
            data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.lock.touch()
        except OSError:
            self.lock = self.top / self.lock.name


def remove(top: Path) -> None:
    """Even what a command has made read-only. Blocking."""
    for parent, folders, _ in os.walk(top):
        for folder in (os.path.join(parent, name) for name in folders):
            with suppress(OSError):
                if stat.S_ISDIR(os.lstat(folder).st_mode):
                    os.chmod(folder, 0o700)
    shutil.rmtree(top, ignore_errors=True)
