"""A draft as an overlay on the project. Its upper layer holds all that it changed, and is read without a mount."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from smith_tui.plugins._confinement.namespaces import Layer, Namespaces
from smith_tui.plugins._confinement.repository import Repository, is_opaque
from smith_tui.plugins._confinement.scratch import remove
from smith_tui.plugins.drafts import files
from smith_tui.plugins.drafts.record import Saved
from smith_tui.plugins.drafts.view import Scan, Skip

_SECOND = 10**9


class Overlay:
    def __init__(self, top: Path, project: Path, repository: Repository | None, saved: Saved) -> None:
        self._top, self._project, self._repository, self._saved = top, project, repository, saved
        self._upper = top / "files" / "upper"
        self._refreshed = top / "refreshed"
        """Its time is when the overlay last showed the project afresh, by the clock that stamps files."""
        self.inside = project
        self.variables = {
            # An overlay is a file system of its own, so git would not look above it for the repository.
            "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1",
            # Or each `git status` would copy the index into the draft.
            "GIT_OPTIONAL_LOCKS": "0",
        }

    def folder(self, namespaces: Namespaces | None) -> Path:
        assert namespaces
        return namespaces.root / self._project.relative_to("/")

    def mount(self, namespaces: Namespaces, durable: bool) -> None:
        """Raises `OSError`."""
        if self._top.is_relative_to(self._project):
            raise OSError("Smith's data folder is inside the project")
        if inner := _mounted_in(self._project):
            raise OSError(f"another file system is mounted at {inner}")
        self._refreshed.touch()
        namespaces.mount(Layer(self._project, self._upper.parent, self._project, durable), *self._git_layers())

    def refresh(self, namespaces: Namespaces | None, is_ignored: Skip) -> None:
        assert namespaces
        self._refreshed.touch()
        namespaces.refresh()

    def reset_git(self, namespaces: Namespaces | None) -> None:
        """The repository has a layer of its own, so that it can start afresh under a server that is running."""
        for old in self._git_layers():
            self._saved.record.git_layer += 1
            if namespaces:
                namespaces.mount(*self._git_layers())
            remove(old.store)

    def git_folders(self) -> tuple[Path, Path] | None:
        return next(((layer.upper, layer.lower) for layer in self._git_layers() if layer.upper.exists()), None)

    def _git_layers(self) -> list[Layer]:
        store = self._top / f"git{self._saved.record.git_layer}"
        return [Layer(self._repository.common, store, self._repository.common)] if self._repository else []

    def scan(self, is_ignored: Skip) -> Scan:
        scan, pending = Scan(), [("", False)] if self._upper.exists() else []
        while pending:
            folder, replaced = pending.pop()
            replaced = replaced or is_opaque(self._upper / folder)
            try:
                found = files.entries(self._upper, folder)
            except OSError:
                scan.unreadable.add(folder)
                continue
            in_project = not folder or files.is_folder(self._project, folder)
            if not found and not in_project:
                scan.made.add(folder)
            # What the project has under these names is out of sight, if it is of another kind or was replaced.
            covered = set(self._listed(folder)) - found.keys() if replaced and in_project else set()
            for path, entry in found.items():
                is_folder = path.endswith("/")
                if in_project and (old := _status(f"{self._project}/{path.removesuffix('/')}")):
                    if stat.S_ISDIR(old.st_mode) != is_folder:
                        covered.add(path.removesuffix("/") if is_folder else f"{path}/")
                        if not is_folder and _is_whiteout(entry):
                            continue
                elif not is_folder and _is_whiteout(entry):
                    continue
                if scan.sets_aside(path, is_ignored):
                    continue
                if is_folder:
                    pending.append((path, replaced))
                else:
                    scan.files.add(path)
            for path in covered:
                self._note_removal(path, scan, is_ignored)
        return scan

    def _note_removal(self, path: str, scan: Scan, is_ignored: Skip) -> None:
        def skip(each: str) -> bool:
            return scan.sets_aside(each, is_ignored)

        if not skip(path):
            below = files.walk(self._project, path, skip) if path.endswith("/") else ()
            for each in (path, *(each for each, _ in below)):
                (scan.removed if each.endswith("/") else scan.files).add(each)

    def _listed(self, folder: str) -> list[str]:
        with suppress(OSError):
            return list(files.entries(self._project, folder))
        return []

    def read(self, path: str) -> files.State:
        if files.status(self._upper, path):
            return files.read(self._upper, path)
        return None if self._is_covered(path) else files.read(self._project, path)

    def _is_covered(self, path: str) -> bool:
        for folder in files.parents(path):
            if not (found := _status(f"{self._upper}/{folder[:-1]}")):
                return False
            if not stat.S_ISDIR(found.st_mode) or is_opaque(self._upper / folder):
                return True
        return False

    def written_in(self, path: str) -> list[str]:
        if not path.endswith("/"):
            return [path]
        found, covering = set(), [path] if self._is_covered(f"{path}any") else []
        for each, entry in files.walk(self._upper, path, lambda _: False) if files.is_folder(self._upper, path) else ():
            if each.endswith("/"):
                covering += [each] if is_opaque(Path(entry.path)) else []
            elif _is_whiteout(entry) and files.is_folder(self._project, each):
                covering.append(f"{each}/")
            else:
                found.add(each)
        for folder in covering:
            if files.is_folder(self._project, folder):
                found.update(each for each, _ in files.walk(self._project, folder, lambda _: False))
        return [each for each in found if not each.endswith("/")]

    def started_from_project(self, path: str) -> bool:
        """By ctime, which no program can set back. Moving a folder in sets its own ctime, and no other time."""
        since = refreshed.st_mtime_ns if (refreshed := _status(str(self._refreshed))) else 0

        def is_newer(found: os.stat_result) -> bool:
            slack = 0 if found.st_ctime_ns % _SECOND else 2 * _SECOND  # some file systems keep whole seconds
            return found.st_ctime_ns > since - slack

        if not (own := _status(f"{self._project}/{path}")):
            return True
        above = filter(None, (_status(f"{self._project}/{folder}") for folder in files.parents(path)))
        return not is_newer(own) and not any(is_newer(it) and it.st_mtime_ns != it.st_ctime_ns for it in above)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def _is_whiteout(entry: os.DirEntry[str]) -> bool:
    """The overlay's mark for a deletion."""
    if entry.is_file(follow_symlinks=False) or entry.is_symlink():
        return False
    return bool((found := _status(entry.path)) and stat.S_ISCHR(found.st_mode))


def _mounted_in(project: Path) -> Path | None:
    """An overlay would show an empty folder there."""
    for line in Path("/proc/self/mounts").read_bytes().splitlines():
        name = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), line.split(b" ")[1])
        if project in (place := Path(os.fsdecode(name))).parents:
            return place
    return None
