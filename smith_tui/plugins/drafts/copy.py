"""A draft as a copy of the project, for systems without overlays. A manifest of stamps tells which side changed."""

import errno
import json
import os
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from smith_tui.api import FileState, SmithError, ignore_test
from smith_tui.plugins._confinement.namespaces import Namespaces
from smith_tui.plugins._confinement.repository import Repository, ask_git, repository_of
from smith_tui.plugins._confinement.scratch import remove
from smith_tui.plugins.drafts import files
from smith_tui.plugins.drafts.git_copy import copy_repository
from smith_tui.plugins.drafts.record import Saved, write_whole
from smith_tui.plugins.drafts.view import Scan, Skip, ignored_by

MAX_FILES = 200_000
MAX_BYTES = 2 * 2**30
"""Of what is really copied. Clones take no room."""
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


class Copy:
    def __init__(self, top: Path, project: Path, repository: Repository | None, saved: Saved) -> None:
        self._top, self._project, self._repository, self._saved = top, project, repository, saved
        self._copy, self._git_base = top / "copy", top / "git-base"
        self._manifest = top / "manifest.json"
        self._stamps: dict[str, list[str]] = {}
        """For each file that follows the project, its stamp there and in the copy. Folders have empty ones."""
        self._read_at = ""
        self._begun, self._prepared = top / "begun", top / "prepared"
        """Their times are when copying began and when set-up ended, by the clock that stamps files."""
        self.variables = {"GIT_CEILING_DIRECTORIES": str(self._copy), "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1"}

    @property
    def inside(self) -> Path:
        return self._copy / self._saved.record.copy_path

    @property
    def _tree(self) -> Path:
        return self._copy / Path(self._saved.record.copy_path).parts[0]

    def folder(self, namespaces: Namespaces | None) -> Path:
        return self.inside

    @property
    def is_prepared(self) -> bool:
        return self._prepared.exists()

    def mark_prepared(self) -> None:
        """Ignored files from before now do not count as the draft's work."""
        self._prepared.touch()

    def fill(self, abandoned: threading.Event) -> None:
        """Raises `OSError`, or `SmithError` if the project is too large."""
        top = self._repository.top if self._repository else self._project
        self._saved.record.copy_path = str(Path(top.name or "root", self._project.relative_to(top)))
        remove(self._copy)
        self.inside.mkdir(parents=True)
        self._begun.touch()
        self._stamps, aside = {}, Scan()
        try:
            followed = self._project_stamps(aside, lambda _: False)
            forced = ask_git(self._project, "ls-files", "-zci", "--exclude-standard") if self._repository else None
            for path in os.fsdecode(forced or b"").split("\0")[:-1]:
                followed[path] = files.stamp(files.status(self._project, path))
            clones = any(self._clones(path) for path in [path for path in followed if followed[path]][:3])
            settings = [path for path in aside.private if path.endswith(".smith/")]
            along = [*self._under(settings), *(self._under(aside.ignored) if clones else self._included(aside.ignored))]
            if not clones:
                self._check_size([*followed, *along])
            for path, outcome in files.copy_new(self._project, self.inside, dict.fromkeys((*followed, *along))):
                if abandoned.is_set():
                    raise SmithError("Copying the project was stopped.")
                if isinstance(outcome, OSError):
                    if outcome.errno in _DISK_FAULTS:
                        raise outcome
                elif path in followed:
                    self._stamps[path] = [followed[path], outcome]
            for folder in {path.removesuffix("/").removesuffix(".git") for path in aside.private} - {""}:
                if (inner := repository_of(self._project / folder)) and inner.top == self._project / folder:
                    copy_repository(inner, self.inside / folder, self.inside / folder)
            self.reset_git(None)
            self._save()
        except BaseException:
            remove(self._copy)
            raise

    def refresh(self, namespaces: Namespaces | None, is_ignored: Skip) -> None:
        """Files that the draft has touched are left to its ledger."""
        stamps, touched = self._loaded(), self._saved.record.bases
        if self._repository and not self._git_base.exists():  # a kill cut `reset_git` short
            self.reset_git(None)
        now = self._project_stamps(Scan(), is_ignored)
        for path in stamps.keys() - now.keys():
            if files.status(self._project, path) and files.is_folder(self._project, path) == path.endswith("/"):
                now[path] = stamps[path][0] and files.stamp(files.status(self._project, path))
        stale = [path for path in now if path not in stamps or stamps[path][0] != now[path]]
        gone = sorted(stamps.keys() - now.keys(), reverse=True)
        changed = False
        try:
            for path in (*gone, *sorted(stale)):
                if path.endswith("/"):
                    if files.status(self.inside, path) and not files.is_folder(self.inside, path):
                        continue
                elif path in touched or self._own_stamp(path) != stamps.get(path, ["", ""])[1]:
                    continue
                if self._bring(path):
                    changed = True
                    stamps.pop(path, None)
                    if path in now:
                        stamps[path] = [now[path], self._own_stamp(path)]
        finally:
            if changed:
                self._save()

    def reset_git(self, namespaces: Namespaces | None) -> None:
        if self._repository:
            partial = self._git_base.with_suffix(".partial")
            for old in (self._git_base, partial, self._tree / ".git"):
                remove(old)
            copy_repository(self._repository, self._tree, self.inside)
            shutil.copytree(self._tree / ".git", partial, symlinks=True)
            partial.rename(self._git_base)

    def git_folders(self) -> tuple[Path, Path] | None:
        return (self._tree / ".git", self._git_base) if self._git_base.exists() else None

    def scan(self, is_ignored: Skip) -> Scan:
        scan, stamps = Scan(), self._loaded()
        if not self.inside.is_dir():  # or every file would pass for deleted
            raise OSError(f"its copy of the project, {self.inside}, is missing")
        now = _stamps_in(self.inside, lambda path: scan.sets_aside(path, is_ignored), scan.unreadable)
        if self._git_base.exists():
            scan.private.discard(".git/")
        for path in stamps.keys() - now.keys():
            if scan.unreadable.intersection(files.parents(path)):
                continue
            if not path.endswith("/"):
                now[path] = self._own_stamp(path)
            elif not files.is_folder(self.inside, path) and files.is_folder(self._project, path):
                scan.removed.add(path)
        for path, stamp in now.items():
            if not path.endswith("/"):
                if path not in stamps or stamps[path][1] != stamp:
                    scan.files.add(path)
            elif path not in stamps and path not in scan.unreadable and not files.is_folder(self._project, path):
                with suppress(OSError):
                    scan.made.update(() if files.entries(self.inside, path) else [path])
        return scan

    def read(self, path: str) -> files.State:
        return files.read(self.inside, path)

    def written_in(self, path: str) -> list[str]:
        since = self._prepared.stat().st_mtime_ns if self.is_prepared else float("inf")
        if not path.endswith("/"):
            return [path] if (found := files.status(self.inside, path)) and found.st_ctime_ns > since else []
        written = []
        for each, entry in files.walk(self.inside, path, lambda _: False):
            with suppress(OSError):
                if not each.endswith("/") and entry.stat(follow_symlinks=False).st_ctime_ns > since:
                    written.append(each)
        return written

    def started_from_project(self, path: str) -> bool:
        found = files.status(self._project, path)
        if known := self._loaded().get(path):
            return known[0] == files.stamp(found) or not found
        return not found or found.st_ctime_ns <= self._begun.stat().st_mtime_ns

    def _project_stamps(self, aside: Scan, also_ignored: Skip) -> dict[str, str]:
        is_ignored = ignored_by(self._project, lambda path: files.read(self._project, path))
        drafts = self._top.parent.parent
        own = f"{drafts.relative_to(self._project)}/" if self._project in drafts.parents else ""

        def skip(path: str) -> bool:
            return path == own or aside.sets_aside(path, is_ignored) or also_ignored(path)

        return _stamps_in(self._project, skip, set())

    def _under(self, entries: Iterable[str], wanted: Skip = lambda _: True) -> list[str]:
        def skip(path: str) -> bool:
            return path.endswith(("/.git", "/.git/")) or self._project / path == self._top.parent.parent

        found: list[str] = []
        for entry in entries:
            below = files.walk(self._project, entry, skip) if entry.endswith("/") else ()
            found += filter(wanted, (entry, *(path for path, _ in below)))
        return found

    def _included(self, ignored: Iterable[str]) -> list[str]:
        """Those that `.worktreeinclude` names. It is at the top of the repository, in the syntax of `.gitignore`."""
        top = self._repository.top if self._repository else self._project
        if not isinstance(listed := files.read(top, ".worktreeinclude"), FileState):
            return []
        fits = ignore_test(top, lambda folder: b"" if folder else listed.data, git=False)
        prefix = "" if top == self._project else f"{self._project.relative_to(top)}/"
        return self._under(ignored, lambda path: fits(prefix + path))

    def _check_size(self, paths: list[str]) -> None:
        size = 0
        for path in paths[: MAX_FILES + 1]:
            with suppress(OSError):
                size += os.lstat(f"{self._project}/{path}").st_size
        if len(paths) > MAX_FILES or size > MAX_BYTES:
            raise SmithError(
                f"This project is too large for a draft that is a copy, which holds at most {MAX_FILES:,} files and "
                f"{MAX_BYTES >> 30} GB. Have git ignore the large folders, or start Smith in a subfolder."
            )

    def _clones(self, path: str) -> bool:
        (trial := self._top / "trial").mkdir(exist_ok=True)
        try:
            return files.mirror(self._project, trial, path)
        except OSError:
            return False
        finally:
            remove(trial)

    def _bring(self, path: str) -> bool:
        """False if it cannot be read, or something of the draft's is in the way."""
        try:
            files.mirror(self._project, self.inside, path)
        except OSError as error:
            if error.errno in _DISK_FAULTS:
                raise
            return False
        return True

    def _own_stamp(self, path: str) -> str:
        return "" if files.is_folder(self.inside, path) else files.stamp(files.status(self.inside, path))

    def _loaded(self) -> dict[str, list[str]]:
        """Another Smith may have had the draft open since the last time."""
        if (stamp := files.stamp(self._manifest.stat())) != self._read_at:
            try:
                self._stamps, self._read_at = json.loads(self._manifest.read_bytes()), stamp
            except ValueError:
                raise OSError(f"{self._manifest} is damaged") from None
        return self._stamps

    def _save(self) -> None:
        write_whole(self._manifest, json.dumps(self._stamps).encode())
        self._read_at = files.stamp(self._manifest.stat())


def _stamps_in(top: Path, skip: Skip, unreadable: set[str]) -> dict[str, str]:
    stamps = {}
    for path, entry in files.walk(top, "", skip, unreadable):
        with suppress(OSError):
            if path.endswith("/"):
                stamps[path] = ""
            elif entry.is_file(follow_symlinks=False) or entry.is_symlink():
                stamps[path] = files.stamp(entry.stat(follow_symlinks=False))
    return stamps
