"""Changes to files: proposed ones carry their bytes, recorded ones point into the undo history."""

import hashlib
from collections.abc import Iterable
from dataclasses import field
from pathlib import Path
from typing import Literal

from smith_tui.model.frozen import frozen


def digest(data: bytes) -> str:
    """The name of some content, in the undo history and wherever Smith remembers what it saw."""
    return hashlib.sha256(data).hexdigest()


@frozen
class FileState:
    data: bytes = field(repr=False)
    """The content, or a link's target."""
    mode: int = 0o644
    """Permission bits."""
    is_link: bool = False


@frozen
class FileChange:
    path: Path
    """Absolute, with links already followed unless the link itself is what changes."""
    before: FileState | None
    """None: there was no such file."""
    after: FileState | None
    moved_from: Path | None = None
    """Marks this as the arrival of a move. The change that deletes `moved_from` is in the same set."""
    note: str = ""
    """Something that a reviewer should know about this file, such as a conflict."""

    def reversed(self) -> "FileChange":
        return FileChange(self.path, self.after, self.before)


@frozen
class ChangeSet:
    """Changes that land together or not at all. Each path appears once."""

    changes: tuple[FileChange, ...]
    report: str = ""
    """What the model is told if all of it lands."""

    @classmethod
    def of(cls, *changes: FileChange, report: str = "") -> "ChangeSet":
        return cls(changes, report)

    @classmethod
    def chain(cls, changes: Iterable[FileChange]) -> "ChangeSet":
        """The net effect of changes that were made one on top of the other."""
        net: dict[Path, FileChange] = {}
        for change in changes:
            first = net.get(change.path, change)
            moved_from = change.moved_from or first.moved_from
            net[change.path] = FileChange(change.path, first.before, change.after, moved_from, change.note)
        return cls(tuple(change for change in net.values() if change.before != change.after))

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(change.path for change in self.changes)

    def reversed(self) -> "ChangeSet":
        return ChangeSet(tuple(change.reversed() for change in self.changes))


@frozen
class StoredState:
    """A `FileState` whose bytes are in the undo history."""

    digest: str
    """Empty where the bytes could not be kept."""
    mode: int = 0o644
    is_link: bool = False


@frozen
class FileRecord:
    """A change that has landed."""

    path: str
    """Absolute."""
    before: StoredState | None
    after: StoredState | None
    kind: Literal["new", "deleted", "modified", "moved", "binary", "mode", "link"] = "modified"
    added: int = 0
    removed: int = 0
    patch: str = ""
    """The hunks of a unified diff, without file headers, for showing. Cut if long."""
    moved_from: str = ""
    uncertain: bool = False
    """It changed while a command ran that does not name it, so it may be a save of the user's own."""


@frozen
class FolderRecord:
    """A folder that was made or removed, or whose mode changed."""

    path: str
    """Absolute."""
    before: int | None
    """Permission bits. None: there was no such folder."""
    after: int | None


@frozen
class GitRecord:
    """Something that changed in git. An empty value means that there was none.

    | kind        | name             | values                                                      |
    | `head`      | HEAD             | the full name of a branch, or a commit                      |
    | `branch`    | its full name    | commits                                                     |
    | `commit`    | an unpushed one  | its subject, on both sides if a branch only moved on to it  |
    | `stash`     | the entry's id   | its message                                                 |
    | `index`     | a path in git    | a mode and an object                                        |
    | `outside`   | a path in git    | the same, where git also rewrote a file outside the project |
    | `operation` | operation        | an unfinished merge, rebase, cherry-pick, revert or am      |

    HEAD and its branch are given even where they stayed as they were.
    """

    kind: Literal["head", "branch", "commit", "stash", "index", "outside", "operation"]
    name: str
    before: str
    after: str
