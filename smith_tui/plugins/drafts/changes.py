"""Merge a draft's files into the project as it now is, as changes to review."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from smith_tui.api import ChangeSet, FileChange, ToolError, merge_change
from smith_tui.plugins.drafts import files
from smith_tui.plugins.drafts.files import State, Unread

MAX_FILES = 5000
MAX_BYTES = 256 * 2**20
TOO_MUCH = f"one review holds at most {MAX_FILES:,} files and {MAX_BYTES >> 20} MB"


@dataclass(frozen=True)
class Changes:
    """Paths that are strings are from the project, and a folder's ends in a slash."""

    changes: ChangeSet = field(default_factory=lambda: ChangeSet(()))
    """A three-way merge of base, draft and project, with the project's paths."""
    conflicts: tuple[str, ...] = ()
    """Merged with markers, and noted on their `FileChange`."""
    held_back: Mapping[str, str] = field(default_factory=dict)
    """Why each cannot land now. It stays in the draft."""
    ignored: Mapping[str, int] = field(default_factory=dict)
    """For each ignored folder or file, how many files commands wrote there."""
    touched_git: bool = False
    made_folders: tuple[str, ...] = ()
    """Empty ones."""
    removed_folders: tuple[str, ...] = ()
    """Empty or not. Each goes if the changes that land leave it empty."""
    warnings: tuple[str, ...] = ()
    """Sentences for the review."""

    def __bool__(self) -> bool:
        """Whether any file is left to decide on."""
        return bool(self.changes.changes or self.held_back)


def merged(project: Path, touched: Iterable[tuple[str, State, State]]) -> Changes:
    """`touched` gives each path with its base and the draft's file."""
    landing: dict[str, FileChange] = {}
    conflicts, held_back, size = set(), {}, 0
    for path, base, ours in touched:
        if ours == base or ours == (now := files.read(project, path)):
            continue
        if isinstance(base, Unread) or isinstance(ours, Unread) or isinstance(now, Unread):
            held_back[path] = next(each.why for each in (ours, now, base) if isinstance(each, Unread))
            continue
        try:
            change, conflicted = merge_change(FileChange(project / path, base, ours), now, "draft")
        except ToolError:
            held_back[path] = _why_not_merged(now, ours)
            continue
        if change.before == change.after:
            continue
        size += sum(len(state.data) for state in (change.before, change.after) if state)
        if len(landing) >= MAX_FILES or size > MAX_BYTES:
            held_back[path] = TOO_MUCH
            continue
        landing[path] = change
        if conflicted:
            conflicts.add(path)
    for path, change in list(landing.items()):
        if change.after and not change.before and (why := _in_the_way(project, path, landing)):
            held_back[path] = why
            del landing[path]
    changes = ChangeSet(_with_moves(list(landing.values())))
    return Changes(changes, tuple(sorted(conflicts & landing.keys())), held_back)


def _why_not_merged(now: State, ours: State) -> str:
    if not now:
        return "the draft changed it, and it was deleted in the project"
    if not ours:
        return "the draft deleted it, and it was changed in the project"
    return "it was changed in the project too, and a link or a binary file cannot be merged"


def _in_the_way(project: Path, path: str, landing: Mapping[str, FileChange]) -> str:
    """Why a new file has no place in the project, even after the deletions that land with it."""

    def goes(each: str) -> bool:
        return each in landing and not landing[each].after

    for folder in files.parents(path):
        if not files.is_folder(project, folder):
            stays = files.status(project, folder) and not goes(folder[:-1])
            return f"{folder[:-1]} is not a folder in the project" if stays else ""
    if files.is_folder(project, path):
        inside = (each for each, _ in files.walk(project, f"{path}/", lambda _: False) if not each.endswith("/"))
        return "" if all(map(goes, inside)) else "it is a folder with other files in the project"
    return "it is a pipe, a socket or a device in the project" if files.status(project, path) else ""


def _with_moves(changes: list[FileChange]) -> tuple[FileChange, ...]:
    """A draft keeps a rename as a deletion and a new file. Pair them by content, then by name."""
    deleted: dict[tuple[bytes, bool], dict[Path, None]] = defaultdict(dict)
    for change in changes:
        if change.before and not change.after:
            deleted[change.before.data, change.before.is_link][change.path] = None

    def paired(change: FileChange) -> FileChange:
        if change.before or not change.after or not (sources := deleted.get((change.after.data, change.after.is_link))):
            return change
        source = next((path for path in sources if path.name == change.path.name), None)
        if not (source := source or (next(iter(sources)) if change.after.data else None)):
            return change
        del sources[source]
        return replace(change, moved_from=source, note="")

    return tuple(map(paired, changes))
