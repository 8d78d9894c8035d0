"""Keep each file's base, and tell from the bases what a draft has changed. All of it is blocking."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from smith_tui.api import FileState
from smith_tui.plugins._confinement.repository import ask_git, is_changed
from smith_tui.plugins.drafts import files
from smith_tui.plugins.drafts.changes import MAX_BYTES, Changes, merged
from smith_tui.plugins.drafts.files import State
from smith_tui.plugins.drafts.record import Saved
from smith_tui.plugins.drafts.view import CACHES, Scan, Skip, View, ignored_by


class Ledger:
    """A file that equals its base is no change, and follows the project."""

    def __init__(self, project: Path, view: View, saved: Saved) -> None:
        self._project, self._view, self._saved = project, view, saved
        self._tracked: dict[str, list[str]] = {}
        """Under each ignored path, the files that git tracks all the same."""
        self._followed: dict[str, tuple[str, str]] = {}
        self._reviewed: dict[str, State] = {}

    def note(self, by_tool: Iterable[str] = (), write: bool = True) -> tuple[Scan, Skip]:
        record = self._saved.record
        named = [path for path in by_tool if not {"", "..", ".git", ".smith"}.intersection(path.split("/"))]
        record.by_tool = sorted({*record.by_tool, *named})
        scan = self._view.scan(is_ignored := ignored_by(self._project, self._view.read))
        scan.files.update(record.by_tool, self._tracked_in(scan.ignored))
        for path in sorted(scan.files - record.bases.keys()):
            self._saved.set_base(path, self._base_of(path), write)
        self._note_git()
        return scan, is_ignored

    def changes(self, include: Collection[str], write: bool) -> Changes:
        scan, is_ignored = self.note(write=write)
        record, ignored = self._saved.record, {}
        paths = scan.files | {path for path in record.bases if not is_ignored(path)}
        for entry in sorted(scan.ignored):
            written = [path for path in self._view.written_in(entry) if path not in paths]
            if entry in include or entry.removesuffix("/") in include:
                paths.update(path for path in written if not {".git", ".smith"}.intersection(path.split("/")))
            elif written and not entry.endswith(CACHES):
                ignored[entry] = len(written)
        self._reviewed = {}

        def touched() -> Iterator[tuple[str, State, State]]:
            room = MAX_BYTES
            for path in sorted(paths):
                base = self._saved.base(path) if path in record.bases else files.read(self._project, path)
                yield path, base, (ours := self._view.read(path))
                if ours != base and (room := room - (len(ours.data) if isinstance(ours, FileState) else 0)) >= 0:
                    self._reviewed[path] = ours

        found = merged(self._project, touched())
        private = [path for path in sorted(scan.private) if self._view.written_in(path)]
        settings = [path for path in private if path.removesuffix("/").endswith(".smith")]
        return replace(
            found,
            held_back={**found.held_back, **dict.fromkeys(sorted(scan.unreadable), "it cannot be read")},
            ignored=ignored,
            touched_git=record.touched_git or len(private) > len(settings),
            made_folders=tuple(sorted(scan.made.difference(record.settled_folders))),
            removed_folders=tuple(sorted(scan.removed.difference(record.settled_folders))),
            warnings=tuple(f"Changes in {path.removesuffix('/')} never land." for path in settings),
        )

    def settle(self, paths: Iterable[str]) -> None:
        """What was reviewed becomes the base, so what a running command has written since is still a change."""
        record = self._saved.record
        for path in paths:
            if path.endswith("/"):
                record.settled_folders = sorted({*record.settled_folders, path})
            else:
                self._saved.set_base(
                    path, self._reviewed.pop(path) if path in self._reviewed else self._view.read(path), True
                )
                self._followed.pop(path, None)

    def follow(self, folder: Path) -> None:
        """Bring the project's version of each unchanged file into the open draft, which is at `folder`."""
        record, behind = self._saved.record, []
        for path in record.bases:
            stamps = files.stamp(files.status(self._project, path)), files.stamp(files.status(folder, path))
            if self._followed.get(path) == stamps:
                continue
            self._followed[path] = stamps
            ours, theirs, base = files.read(folder, path), files.read(self._project, path), self._saved.base(path)
            if ours == theirs != base:
                self._saved.set_base(path, ours, True)
            elif ours == base != theirs:
                behind.append((theirs is not None, path))
        for _, path in sorted(behind):  # deletions first, since they may make room
            try:
                files.mirror(self._project, folder, path)
            except OSError:  # something of the draft's is in its place, or the disk is full: try again next time
                del self._followed[path]
            else:
                self._saved.set_base(path, files.read(folder, path), True)
        while record.settled_folders:
            with suppress(OSError):
                files.mirror(self._project, folder, record.settled_folders.pop())

    def _base_of(self, path: str) -> State:
        """If the user saved the file while a command changed it, nobody knows which came first.

        The last commit is then a base that both share. Without one, the two versions conflict.
        """
        now = files.read(self._project, path)
        if self._view.started_from_project(path) or now == self._view.read(path):
            return now
        commit = self._saved.record.commit
        data = ask_git(self._project, "cat-file", "blob", f"{commit}:./{path}") if commit else None
        if data is None or not isinstance(now, FileState):
            return None if data is None else FileState(data)
        return replace(now, data=data)

    def _tracked_in(self, ignored: Collection[str]) -> Iterator[str]:
        if unknown := {entry for entry in ignored if entry not in self._tracked}:
            self._tracked.update({entry: [] for entry in unknown})
            named = unknown if len(unknown) < 100 else ()
            listed = ask_git(self._project, "ls-files", "-z", "--", *named) if self._saved.record.commit else None
            for path in os.fsdecode(listed or b"").split("\0"):
                for entry in unknown.intersection((path, *files.parents(path))):
                    self._tracked[entry].append(path)
        for entry in ignored:
            if self._tracked[entry]:
                yield from set(self._tracked[entry]).intersection(self._view.written_in(entry))

    def _note_git(self) -> None:
        """Judged only when the draft's side changes, since the user's later commits would look like its own."""
        record, folders = self._saved.record, self._view.git_folders()
        found = files.walk(folders[0], "", lambda _: False) if folders else ()
        stamps = sorted(
            f"{path} {files.stamp(files.status(folders[0], path))}"
            for path, _ in found
            if folders and not path.endswith("/")
        )
        stamp = hashlib.sha256(os.fsencode("\n".join(stamps))).hexdigest() if stamps else ""
        if stamp != record.git_stamp:
            record.git_stamp, record.touched_git = stamp, bool(stamp and folders and is_changed(*folders))
