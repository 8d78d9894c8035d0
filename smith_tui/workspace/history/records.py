"""Changes as the log keeps them: digests, counts, and as much of the patch as is fit to save."""

from dataclasses import replace

from smith_tui.model.changes import ChangeSet, FileChange, FileRecord, FileState, StoredState, digest
from smith_tui.workspace.diff import summarize

MAX_PATCH_CHARACTERS = 100_000
"""For all the files of one commit or command."""


class Describer:
    def __init__(self) -> None:
        self._room = MAX_PATCH_CHARACTERS

    def describe(self, record: FileRecord, change: FileChange) -> FileRecord:
        summary = summarize(change) if self._room > 0 else summarize(change, max_lines=0)
        patch = summary.patch if len(summary.patch) <= self._room else ""
        self._room -= len(patch) if patch else min(len(summary.patch), MAX_PATCH_CHARACTERS // 10)
        return replace(record, kind=summary.kind, added=summary.added, removed=summary.removed, patch=patch)


def records_of(changes: ChangeSet) -> tuple[FileRecord, ...]:
    describer = Describer()
    sources = {change.moved_from for change in changes.changes}
    before = {change.path: change.before for change in changes.changes}
    records = []
    for change in changes.changes:
        record = FileRecord(str(change.path), stored(change.before), stored(change.after))
        if change.moved_from:
            record = replace(record, moved_from=str(change.moved_from))
            records.append(describer.describe(record, replace(change, before=before.get(change.moved_from))))
        elif change.path in sources and change.after is None:
            records.append(replace(record, kind="deleted"))
        else:
            records.append(describer.describe(record, change))
    return tuple(records)


def stored(state: FileState | None) -> StoredState | None:
    if state is None:
        return None
    return (
        StoredState(digest(state.data), is_link=True) if state.is_link else StoredState(digest(state.data), state.mode)
    )
