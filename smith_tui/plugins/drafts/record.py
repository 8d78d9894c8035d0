"""What a draft keeps on disk beside its files: `draft.json`, and the content of each base under `bases/`."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from smith_tui.api import FileState, SmithError
from smith_tui.plugins.drafts.files import State, Unread
from smith_tui.plugins.drafts.options import Mechanism

NAME = "draft.json"


class Base(BaseModel):
    digest: str = ""
    """Of the content. Empty if it could not be read."""
    mode: int = 0o644
    is_link: bool = False
    why: str = ""
    stamp: str = ""


class Record(BaseModel):
    version: Literal[1] = 1
    title: str
    conversation: str
    project: str
    created: float
    discarded: float | None = None
    mechanism: Mechanism | None = None
    """Set when it is first opened."""
    copy_path: str = ""
    """Where the project is under `copy/`, with that mechanism."""
    branch: str = ""
    """What the project's HEAD named then."""
    commit: str = ""
    """Where the project's HEAD was when the draft last showed the project afresh."""
    bases: dict[str, Base | None] = Field(default_factory=dict)
    """For each path that the draft has touched, what it started from. None: there was no file."""
    by_tool: list[str] = Field(default_factory=list)
    """Reviewed even if git ignores them."""
    settled_folders: list[str] = Field(default_factory=list)
    """Made or removed in the draft and decided on, but not yet as they are in the project."""
    git_layer: int = 0
    git_stamp: str = ""
    touched_git: bool = False
    """As it was found when the draft's repository had `git_stamp`."""


class Saved:
    """What could not be written, as on a full disk, stays in memory and is written by the next `save`."""

    def __init__(self, top: Path, record: Record | None = None, durable: bool = True) -> None:
        """One that is not `durable` need not outlast a power cut."""
        self._top, self.durable = top, durable
        self._unwritten: dict[str, bytes] = {}
        self.record = record or self._load()
        self._written = None if record else self.record.model_dump()

    def reload(self) -> None:
        self.record = self._load()
        self._written = self.record.model_dump()

    def base(self, path: str) -> State:
        if (base := self.record.bases[path]) is None:
            return None
        if not base.digest:
            return Unread(base.why, base.stamp)
        try:
            data = self._unwritten.get(base.digest)
            data = (self._top / "bases" / base.digest).read_bytes() if data is None else data
        except OSError as error:
            return Unread(f"what it started from cannot be read: {error.strerror}", "")
        if hashlib.sha256(data).hexdigest() != base.digest:  # as after a power cut
            return Unread("what it started from is damaged", "")
        return FileState(data, base.mode, base.is_link)

    def set_base(self, path: str, state: State, write: bool) -> None:
        if not isinstance(state, FileState):
            self.record.bases[path] = Base(why=state.why, stamp=state.stamp) if state else None
            return
        digest = hashlib.sha256(state.data).hexdigest()
        self.record.bases[path] = Base(digest=digest, mode=state.mode, is_link=state.is_link)
        self._unwritten[digest] = state.data
        if write:
            with suppress(OSError):
                self._write_bases()

    def save(self) -> None:
        """Raises `OSError`."""
        self._write_bases()
        if (now := self.record.model_dump()) != self._written:
            write_whole(self._top / NAME, json.dumps(now).encode(), self.durable)
            self._written = now

    def _write_bases(self) -> None:
        for digest, data in list(self._unwritten.items()):
            (self._top / "bases").mkdir(exist_ok=True)
            if not (path := self._top / "bases" / digest).exists():
                write_whole(path, data, durable=False)
            del self._unwritten[digest]

    def _load(self) -> Record:
        # Not pydantic's own JSON, which refuses the names of files that are not UTF-8.
        try:
            data = json.loads((self._top / NAME).read_bytes())
            if isinstance(data, dict) and data.get("version", 1) != 1:
                raise SmithError(f"Draft {self._top.name} was made by a newer Smith. Update Smith to open it.")
            return Record.model_validate(data)
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else f"{NAME} is damaged"
            raise SmithError(f"Draft {self._top.name} cannot be read: {why}. Its files are in {self._top}.") from None


def write_whole(path: Path, data: bytes, durable: bool = True) -> None:
    """A kill or a full disk leaves the file as it was."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
