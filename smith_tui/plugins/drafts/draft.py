"""A private, writable view of the project, which lasts until it is landed or discarded."""

import asyncio
import errno
import fcntl
import os
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from smith_tui.api import Command, FileState, SmithError, ToolError
from smith_tui.plugins._confinement.namespaces import LAUNCH
from smith_tui.plugins._confinement.repository import ask_git, repository_of
from smith_tui.plugins._confinement.scratch import remove
from smith_tui.plugins.drafts import files
from smith_tui.plugins.drafts.changes import Changes
from smith_tui.plugins.drafts.confinement import Access, Confinement
from smith_tui.plugins.drafts.copy import Copy
from smith_tui.plugins.drafts.diagnosis import why_a_copy
from smith_tui.plugins.drafts.ledger import Ledger
from smith_tui.plugins.drafts.options import Mechanism, Options
from smith_tui.plugins.drafts.overlay import Overlay
from smith_tui.plugins.drafts.record import NAME, Saved
from smith_tui.plugins.drafts.setup_command import run_setup
from smith_tui.plugins.drafts.view import View

_LOCK_PATIENCE = 2
"""Seconds. Another Smith holds the lock for a moment when it lists drafts, and a killed one's holder while it ends."""


class Draft:
    """Methods block unless they are async, may be called from any thread, and raise `SmithError`."""

    def __init__(self, top: Path, project: Path, options: Options, saved: Saved) -> None:
        self.id, self.top, self.project = top.name, top, project
        self._options, self._saved = options, saved
        self._repository = repository_of(project)
        self._using = threading.RLock()
        self._lock: int | None = None
        self._confinement: Confinement | None = None
        self._head_stamp = ""
        self.notice = ""
        """Once it is open: why it is a copy or its commands cannot be confined, and what would be better."""
        self.why_unconfined = ""
        """Why `confine` last gave None."""
        self._use(saved.record.mechanism)

    def _use(self, mechanism: Mechanism | None) -> None:
        """A draft that was never opened reads as an overlay with nothing in it."""
        kind = Copy if mechanism == "copy" else Overlay
        self._view: View = kind(self.top, self.project, self._repository, self._saved)
        self._ledger = Ledger(self.project, self._view, self._saved)

    @property
    def title(self) -> str:
        return self._saved.record.title

    @property
    def conversation(self) -> str:
        return self._saved.record.conversation

    @property
    def created(self) -> float:
        return self._saved.record.created

    @property
    def discarded(self) -> float | None:
        """When, if it was."""
        return self._saved.record.discarded

    @property
    def mechanism(self) -> Mechanism:
        """It is settled when the draft is first opened."""
        return self._saved.record.mechanism or self._options.mechanism or "overlay"

    @property
    def state(self) -> Literal["working", "ready", "discarded"]:
        if self.discarded:
            return "discarded"
        with self._using, self._locked(patience=0) as ours:
            return "ready" if ours and not self._confinement else "working"

    @property
    def inside(self) -> Path:
        """The project's path as commands see it."""
        return self._view.inside

    @property
    def folder(self) -> Path:
        """Where Smith's own process reads and writes the open draft. Never resolve it: that leads to the project."""
        return self._view.folder(self._open.namespaces)

    @property
    def temporary(self) -> Path:
        """Where Smith's process finds the commands' private temporary folder."""
        return self._open.scratch.temporary

    @property
    def temporary_inside(self) -> Path:
        """What confined commands call that folder."""
        return self._open.mechanism.temporary if self._open.mechanism else self.temporary

    @property
    def _open(self) -> Confinement:
        if not self._confinement:
            raise SmithError(f"Draft {self.id} is not open.")
        return self._confinement

    async def open(self, access: Access | None = None) -> None:
        """Take its lock, and mount it, or copy the project and run `setup`. On any failure, nothing is left open."""
        abandoned = threading.Event()
        opening = asyncio.ensure_future(asyncio.to_thread(self._start, access or Access(), abandoned))
        try:
            await asyncio.shield(opening)
            if isinstance(self._view, Copy) and not self._view.is_prepared:
                await self._prepare(self._view)
        except BaseException:
            abandoned.set()
            with suppress(SmithError):
                await opening
            await self.close()
            raise

    def _start(self, access: Access, abandoned: threading.Event) -> None:
        with self._using, self._explained("opened"):
            if self._confinement:
                return
            self._check_project()
            self._lock = self._take_lock(_LOCK_PATIENCE)
            if self._lock is None:
                raise self._in_use()
            try:
                self._reload()
                self._confine(access)
                if self._saved.record.mechanism:
                    self._ledger.note()
                    self._saved.save()  # mounting forgets since when the project may have changed
                    self._mount()
                else:
                    self._begin(access, abandoned)
                self._refresh()
            except BaseException:
                self._release()
                raise
            self.notice = f"{self.notice} {self._open.shortfall}".strip()

    def _confine(self, access: Access) -> None:
        assert self._lock is not None
        if self._confinement:
            self._confinement.close()
        self._confinement = Confinement(self.top, self.project, access, [self._lock])
        self.notice = ""

    def _begin(self, access: Access, abandoned: threading.Event) -> None:
        """Choose the mechanism by trying."""
        self._note_head()
        if self._options.mechanism != "copy":
            self._use("overlay")
            try:
                self._mount()
            except OSError as error:
                if self._options.mechanism or error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
                if self._open.namespaces:
                    self._confine(access)  # one of its overlays may have been mounted
                self.notice = why_a_copy(str(error))
            else:
                self._saved.record.mechanism = "overlay"
                return
        self._use("copy")
        assert isinstance(self._view, Copy)
        self._view.fill(abandoned)
        self._saved.record.mechanism = "copy"

    def _mount(self) -> None:
        if isinstance(self._view, Overlay):
            if not self._open.namespaces:
                raise OSError(self._open.no_namespaces)
            self._view.mount(self._open.namespaces, self._saved.durable)

    async def _prepare(self, copy: Copy) -> None:
        if text := self._options.setup:
            failure = await run_setup(text, self.enter(), self.folder, self.project, self.top / "setup.log")
            self.notice = f"{self.notice} {failure}".strip()
        with self._explained("opened"):
            copy.mark_prepared()

    async def refresh(self) -> None:
        """Have the user's saves show in it. Call it before each call."""
        await asyncio.to_thread(self._refresh)

    def _refresh(self) -> None:
        with self._using, self._explained("brought up to date"):
            self._check_project()
            namespaces, record = self._open.namespaces, self._saved.record
            _, is_ignored = self._ledger.note()
            self._saved.save()
            if self._note_head() and record.git_stamp and not record.touched_git:
                self._view.reset_git(namespaces)
            self._view.refresh(namespaces, is_ignored)
            self._ledger.follow(self.folder)
            self._saved.save()

    async def close(self) -> None:
        """Leave no mount or process. The work stays."""
        await asyncio.shield(asyncio.to_thread(self._stop))

    def _stop(self) -> None:
        with self._using:
            if not self._confinement:
                return
            try:
                self._confinement.close()
                with suppress(OSError):  # the bases are taken when the draft is next read
                    if self.project.is_dir():
                        self._ledger.note()
                        self._saved.save()
            finally:
                self._release()

    def _release(self) -> None:
        if self._confinement:
            self._confinement.close()
        if self._lock is not None:
            os.close(self._lock)
        self._confinement = self._lock = None

    def confine(self, command: Command, network: bool = False) -> Command | None:
        """The command, to run in the draft and nowhere else. None if that cannot be: see `why_unconfined`."""
        with self._using:
            try:
                wrap = self._open.wrap(self._view, self._saved.record.bases, network or self._options.network)
            except (ToolError, OSError) as error:
                self.why_unconfined = str(error)
                return None
            return replace(command, folder=self.place_of(command.folder), wrap=(*wrap, *command.wrap))

    def place_of(self, path: Path) -> Path:
        """Where Smith's process finds a path of the project in the open draft. Other paths stay as they are."""
        top = next(filter(path.is_relative_to, (self.folder, self.inside, self.project)), None)
        return self.folder / path.relative_to(top) if top else path

    def enter(self) -> Sequence[str]:
        """A prefix that runs a program in the draft, with the real network and home. Start it at `place_of`."""
        namespaces = self._open.namespaces if isinstance(self._view, Overlay) else None
        variables = (word for pair in self._view.variables.items() for word in ("--set", *pair))
        return *LAUNCH, *variables, *(namespaces.entering() if namespaces else ()), "--"

    def note_changes(self, by_tool: Iterable[str] = ()) -> None:
        """Keep the base of each newly changed file. `by_tool` are paths that are reviewed even if they are ignored."""
        with self._changing("saved"):
            self._check_project()
            self._ledger.note(by_tool)

    def changes(self, include: Collection[str] = ()) -> Changes:
        """What landing would do now. `include` holds keys of `ignored`. It works even if another Smith has it open."""
        with self._using, self._explained("read"), self._locked(patience=0) as ours:
            self._check_project()
            if not self._confinement:
                self._reload()
            found = self._ledger.changes(include, write=ours)
            if ours:
                with suppress(OSError):  # on a full disk, landing and discarding are the ways out
                    self._saved.save()
            began, now = self._saved.record.branch, self._branch()
            if began and now and began != now:
                moved = f"This draft began on {began}, and the project is now on {now}."
                found = replace(found, warnings=(moved, *found.warnings))
            return found

    def read(self, path: str) -> files.State:
        """A file as the draft has it, open or not."""
        with self._using:
            return self._view.read(path)

    def settle(self, paths: Iterable[str]) -> None:
        """These files and folders have landed or were dropped, and show the project again.

        Once nothing is left to decide on, so does the draft's repository.
        """
        with self._changing("updated"):
            self._ledger.settle(paths)
            self._saved.save()
            if self._confinement:
                self._refresh()
            if self._saved.record.touched_git and not self._ledger.changes((), write=True):
                self._view.reset_git(self._confinement.namespaces if self._confinement else None)
                self._ledger.note()

    def rebase(self, bases: Mapping[str, FileState | None]) -> None:
        """The draft's versions of these files have been merged with these, so later merges start from there."""
        with self._changing("updated"):
            for path, base in bases.items():
                self._saved.set_base(path, base, True)

    def rename(self, title: str, conversation: str) -> None:
        with self._changing("renamed"):
            self._saved.record.title, self._saved.record.conversation = title, conversation

    def discard(self) -> None:
        """Close it and set it aside, until `restore` or the end of its days."""
        self._stop()
        with self._changing("discarded"):
            remove(self.top / "private")
            self._saved.record.discarded = time.time()

    def restore(self) -> None:
        with self._changing("restored"):
            self._saved.record.discarded = None

    def remove(self) -> None:
        """Close it and delete it for good."""
        self._stop()
        with self._using, self._explained("removed"), self._locked(_LOCK_PATIENCE) as ours:
            if not ours:
                raise self._in_use()
            (self.top / NAME).unlink(missing_ok=True)
            remove(self.top)

    def _reload(self) -> None:
        before = self._saved.record.mechanism
        self._saved.reload()
        if before != self._saved.record.mechanism:
            self._use(self._saved.record.mechanism)

    def _branch(self) -> str:
        with suppress(OSError):
            if self._repository:
                head = os.fsdecode((self._repository.own / "HEAD").read_bytes()).strip()
                return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else f"commit {head[:7]}"
        return ""

    def _note_head(self) -> bool:
        """Tell whether the user has staged, committed or switched since the last time."""
        if not self._repository:
            return False
        names = ("HEAD", "index", "logs/HEAD")
        stamp = " ".join(files.stamp(files.status(self._repository.own, name)) for name in names)
        if stamp == self._head_stamp:
            return False
        self._head_stamp, record = stamp, self._saved.record
        record.commit = (ask_git(self.project, "rev-parse", "--verify", "HEAD") or b"").decode().strip()
        record.branch = record.branch if record.bases and record.branch else self._branch()
        return True

    def _check_project(self) -> None:
        if not self.project.is_dir():
            raise SmithError(
                f"{self.project} has been moved or deleted. Draft {self.id} is kept: move the project back, "
                f"or run `smith drafts show {self.id}` in its new place."
            )

    def _in_use(self) -> SmithError:
        return SmithError(f"Draft {self.id} is open in another Smith. Decide on it there, or quit that one first.")

    @contextmanager
    def _changing(self, done: str) -> Iterator[None]:
        with self._using, self._explained(done), self._locked(_LOCK_PATIENCE) as ours:
            if not ours:
                raise self._in_use()
            if not self._confinement:
                self._reload()
            yield
            self._saved.save()

    @contextmanager
    def _explained(self, done: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            why = f"{error.strerror} ({error.filename or self.top})" if error.strerror else str(error)
            raise SmithError(f"Draft {self.id} cannot be {done}: {why}. Its work is kept.") from None

    @contextmanager
    def _locked(self, patience: float) -> Iterator[bool]:
        """Whether this object has the lock meanwhile."""
        taken = self._take_lock(patience) if self._lock is None else None
        try:
            yield taken is not None or self._lock is not None
        finally:
            if taken is not None:
                os.close(taken)

    def _take_lock(self, patience: float) -> int | None:
        """On the folder itself, which needs no room on the disk."""
        try:
            lock = os.open(self.top, os.O_RDONLY)
        except FileNotFoundError:
            raise SmithError(f"Draft {self.id} has been removed.") from None
        deadline = time.monotonic() + patience
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return lock
            if time.monotonic() >= deadline:
                os.close(lock)
                return None
            time.sleep(0.01)
