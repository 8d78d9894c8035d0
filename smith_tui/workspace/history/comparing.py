"""What differs between two snapshots. A file counts as new or deleted only where its absence is certain."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from smith_tui.workspace.history.snapshot import Copy, Entry, Folder, Snapshot, split


class Changed(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


@dataclass
class Comparison:
    files: list[Changed] = field(default_factory=list)
    vanished: list[str] = field(default_factory=list)
    """Ignored files and folders that were known only by name, and are gone."""
    blind: list[str] = field(default_factory=list)
    """Folders that have changed, and cannot be looked into."""
    folders: dict[str, tuple[int | None, int | None]] = field(default_factory=dict)
    """Modes before and after. None: there was no such folder."""
    late: list[str] = field(default_factory=list)
    """Files that were written too late to count."""


def compare(old: Snapshot, new: Snapshot, changed: Iterable[str], until_ns: float) -> Comparison:
    found = Comparison()
    for path in sorted({*changed, *(old.keys() - new.keys())}):
        before, after = _contents(old, path), _contents(new, path)
        if modes := _modes(old.get(path), new.get(path), before, after):
            found.folders[path] = modes
        if before is None or after is None:
            if _is_known_to_differ(old.get(path), new.get(path), before, after):
                found.blind.append(path)
            continue
        old_files, new_files = before.files(), after.files()
        old_skipped, new_skipped = set(split(before.skipped)), set(split(after.skipped))
        for name in sorted((old_files.keys() | new_files.keys()) - old_skipped - new_skipped):
            if _differ(one := old_files.get(name), other := new_files.get(name)):
                if other and other.modified_ns > until_ns:
                    found.late.append(path + name)
                else:
                    found.files.append(Changed(path + name, one, other))
        gone = old_skipped - new_skipped - new_files.keys() - set(split(after.subfolders))
        found.vanished += [path + name for name in sorted(gone)]
    _drop_caches(found, old, new)
    return found


def _modes(
    old: Folder | None, new: Folder | None, before: Folder | None, after: Folder | None
) -> tuple[int | None, int | None] | None:
    """None unless the folder is known to have come, gone or changed its mode."""
    modes = old.mode if old else None, new.mode if new else None
    is_known = (modes[0] is not None or (not old and before)) and (modes[1] is not None or after == Folder())
    return modes if is_known and modes[0] != modes[1] else None


def _drop_caches(found: Comparison, old: Snapshot, new: Snapshot) -> None:
    """A folder that came or went with only ignored things in it, such as `.pytest_cache`, counts as ignored."""
    for path, (before, after) in reversed(list(found.folders.items())):
        if before is None or after is None:
            folder = new[path] if before is None else old[path]
            subfolders = split(folder.subfolders)
            followed = set(folder.copies) - {Copy.IGNORED} or any(f"{path}{x}/" in found.folders for x in subfolders)
            if not followed and (folder.names or folder.skipped or subfolders):
                del found.folders[path]


def _contents(snapshot: Snapshot, path: str) -> Folder | None:
    """An empty folder where there was none, and None where the snapshot cannot tell."""
    if path in snapshot:
        return None if snapshot[path].blind else snapshot[path]
    while path:
        above, slash, name = path[:-1].rpartition("/")
        if parent := snapshot.get(path := above + slash):
            return None if parent.blind or name in split(parent.skipped) else Folder()
    return None


def _is_known_to_differ(old: Folder | None, new: Folder | None, before: Folder | None, after: Folder | None) -> bool:
    """For a folder that one of the snapshots could not look into."""
    if old and new:
        return bool(before or after or (old.stamp and old.stamp != new.stamp))
    return bool(after if old else before)


def _differ(old: Entry | None, new: Entry | None) -> bool:
    if old is None or new is None or old.mode != new.mode:
        return True
    if old.has_digest and new.has_digest:
        return old.digest != new.digest
    return (old.size, old.inode, old.modified_ns) != (new.size, new.inode, new.modified_ns)
