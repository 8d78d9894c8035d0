"""Short texts that the screen, exports, `-p` and the model share: costs, and what a change did besides files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from smith_tui.model.changes import FolderRecord, GitRecord
from smith_tui.model.events import Landed
from smith_tui.model.messages import Usage
from smith_tui.model.paths import shorten

_NAMED = 3


def some(names: Iterable[str]) -> str:
    """The first few, and how many more."""
    rest = iter(names)
    first = ", ".join(name or "./" for name in islice(rest, _NAMED))
    more = sum(1 for _ in rest)
    return f"{first} and {more:,} more" if more else first


def short_ref(name: str) -> str:
    """A branch, a tag or a commit as people say it."""
    return name.split("/", 2)[-1] if name.startswith("refs/") else name[:7]


def cost_words(usages: Sequence[Usage]) -> str:
    costs = [usage.cost for usage in usages if usage.total or usage.cost is not None]
    known = [cost for cost in costs if cost is not None]
    if not known:
        return "cost unknown" if costs else ""
    total = sum(known)
    return (f"${total:.4f}" if 0 < total < 0.01 else f"${total:.2f}") + (
        " + unknown" if len(known) < len(costs) else ""
    )


def besides_files(landed: Landed, project: Path) -> list[str]:
    folders = describe_folders(landed.folders, [file.path for file in landed.files], project)
    return [*folders, *(f"git: {words}" for words in _describe_git(landed.git))]


def describe_folders(folders: Iterable[FolderRecord], files: Iterable[str], project: Path) -> list[str]:
    """A folder that only came or went with what is in it needs no mention."""
    folders = list(folders)
    parents = {os.path.dirname(path) for path in (*files, *(folder.path for folder in folders))}
    groups: dict[str, list[str]] = {}
    for folder in folders:
        if folder.before is not None and folder.after is not None:
            what = f"folder mode {folder.before:o} → {folder.after:o}"
        elif folder.path in parents:
            continue
        else:
            what = "new empty folder" if folder.before is None else "deleted empty folder"
        groups.setdefault(what, []).append(f"{shorten(folder.path, project)}/")
    return [f"{what}: {some(names)}" for what, names in groups.items()]


def _describe_git(records: Iterable[GitRecord]) -> Iterator[str]:
    changed = [record for record in records if record.before != record.after]
    for record in changed:
        name, before, after = short_ref(record.name), short_ref(record.before), short_ref(record.after)
        match record.kind:
            case "head":
                yield f"switched from {before} to {after}"
            case "branch":
                yield (
                    f"{name} {before} → {after}"
                    if before and after
                    else f"{'new' if after else 'deleted'} branch {name}"
                )
            case "stash":
                yield f"{'new' if after else 'removed'} stash entry “{record.after or record.before}”"
            case "operation":
                yield f"unfinished {record.after}" if after else f"ended the {record.before}"
    if all(record.kind in ("index", "outside") for record in changed) and changed:
        yield f"index changed for {some(record.name for record in changed)}"


def pending_draft(id: str, mechanism: str, files: Iterable[str]) -> str:
    return (
        f"Draft {id} ({mechanism}) is pending, with changes to {some(files)}.\n"
        f"smith drafts show {id} prints it, and smith drafts apply {id} lands it."
    )
