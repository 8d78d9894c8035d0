"""Where the files of a draft really are. Tools, rules, the model and the user know them by the project's own paths."""

import os
import re
from pathlib import Path

from smith_tui.model.frozen import frozen

MAX_LINKS = 40


@frozen
class Mount:
    """A folder that a draft replaces with its own."""

    path: Path
    on_disk: Path
    """Where Smith's process finds the draft's version."""
    inside: Path
    """Where the draft's commands find it."""


@frozen
class Mounts:
    """Without any, every path is itself."""

    project: Mount | None = None
    temporary: Mount | None = None

    def __bool__(self) -> bool:
        return bool(self.project or self.temporary)

    def covering(self, path: Path) -> Mount | None:
        """The mount that an absolute path lies in, going by its text."""
        if ".." in path.parts:
            return None
        if self.project and path.is_relative_to(self.project.path):
            return self.project
        if self.temporary and path.is_relative_to(self.temporary.path) and _is_private(self.temporary, path):
            return self.temporary
        return None

    def on_disk(self, path: Path) -> Path:
        """Where to open a path that `real` gave. The system would follow a link in it out of the draft."""
        mount = self.covering(path)
        return mount.on_disk / path.relative_to(mount.path) if mount else path

    def real(self, path: Path | str) -> Path:
        """An absolute path with its links and `..` followed as a command in the draft would follow them."""
        if not self:
            return Path(os.path.realpath(path))
        done, waiting, links = Path("/"), list(reversed(Path(path).parts[1:])), 0
        while waiting:
            name = waiting.pop()
            done = done.parent if name == ".." else self.own(done / name)
            try:
                target = Path(os.readlink(self.on_disk(done)))
            except OSError:
                continue
            if (links := links + 1) > MAX_LINKS:
                return done.joinpath(*(name for name in reversed(waiting) if name != ".."))
            done = Path("/") if target.is_absolute() else done.parent
            waiting += reversed(target.parts[target.is_absolute() :])
        return done

    def find(self, path: Path, *, follow: bool = True) -> Path:
        """Where to look at any absolute path. Unless told to `follow` it, a link at its end is what is found."""
        if not self:
            return path
        return self.on_disk(self.real(path) if follow or path.name == ".." else self.real(path.parent) / path.name)

    def inside(self, path: Path) -> Path:
        """A path as the draft's commands know it."""
        mount = self.covering(path)
        return mount.inside / path.relative_to(mount.path) if mount else path

    def own(self, path: Path) -> Path:
        """The reverse of `inside`."""
        if self.project and self.project.inside != self.project.path and path.is_relative_to(self.project.inside):
            return self.project.path / path.relative_to(self.project.inside)
        return path

    def in_own_words(self, text: str) -> str:
        """Text from a command or an error, with the project's paths in place of the draft's."""
        for mount in filter(None, (self.project, self.temporary)):
            for other in {mount.on_disk, mount.inside} - {mount.path}:
                text = _swap(text, other, mount.path)
        return text

    def for_commands(self, text: str) -> str:
        """A command that names the project by its absolute path means the draft, also where that is a copy."""
        project = self.project
        if not project or project.inside == project.path or not re.fullmatch(r"[\w/.@+-]+", str(project.inside)):
            return text
        return _swap(text, project.path, project.inside)


NO_MOUNTS = Mounts()


def _is_private(temporary: Mount, path: Path) -> bool:
    """What only the system's temporary folder holds, such as a screenshot, stays in sight, and is not the draft's."""
    if temporary.on_disk == temporary.path or path == temporary.path:
        return True
    inner = path.relative_to(temporary.path)
    if not os.path.lexists(temporary.path / inner.parts[0]):
        return True
    private = temporary.on_disk / inner
    try:
        # Mounts of the sandbox may show the system's files there too.
        is_own = os.lstat(private).st_dev == os.stat(temporary.on_disk).st_dev and not private.is_dir()
        return is_own and not (os.path.lexists(path) and os.path.samestat(os.lstat(private), os.lstat(path)))
    except OSError:
        return False


def _swap(text: str, old: Path, new: Path) -> str:
    if str(old) not in text:
        return text
    return re.sub(rf"(?<![\w.~-]){re.escape(str(old))}(?![\w-]|\.\w)", lambda _: str(new), text)
