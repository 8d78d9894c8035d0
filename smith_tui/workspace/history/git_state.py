"""Where git stands (HEAD, branches, the stash, the index), and records of how that changed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smith_tui.model.changes import GitRecord
from smith_tui.workspace.git import GitError, Repository, repository_of
from smith_tui.workspace.history.scan import clock_slack, settled_stamp

BRANCHES, REMOTES = "refs/heads/", "refs/remotes/"
UNMERGED = "unmerged"

_OPERATIONS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_NEW_COMMITS_KEPT = 50
"""The oldest ones. Whatever holds a later one holds these too."""


class GitState(NamedTuple):
    head: str
    """The full name of a branch, or a commit."""
    refs: dict[str, str]
    elsewhere: list[str]
    """The branches of other worktrees. What happens to them is not this project's doing."""
    stash: dict[str, str]
    """Messages by commit, newest first."""
    staged: dict[str, tuple[str, str]]
    """Where the index differs from HEAD: the mode and object of each."""
    operation: str

    @property
    def commit(self) -> str:
        """Empty before the first commit."""
        return self.refs.get(self.head, "") if self.head.startswith(BRANCHES) else self.head


class GitWatcher:
    """Runs git only when one of the files that hold its state has changed."""

    def __init__(self, project: Path, state: GitState | None = None) -> None:
        self.state = state
        self._project = project
        self._stamps: list[int] = []

    def look(self, since_ns: int | None, until_ns: float = float("inf")) -> tuple[GitRecord, ...]:
        """Catch up. Given the time of the last look, say what changed, unless some of it came after `until_ns`."""
        old, repository = self.state, repository_of(self._project)
        if repository is None:
            self.state, self._stamps = None, []
            return ()
        statuses = list(_statuses(repository))
        stamps = [*map(settled_stamp, statuses), *map(settled_stamp, _found(repository.git_folder / "index"))]
        if all(stamps) and stamps == self._stamps:
            return ()
        self.state, self._stamps = None, stamps
        with suppress(GitError):
            self.state = read_state(repository)
            if old and old != self.state and since_ns is not None and all(s.st_mtime_ns <= until_ns for s in statuses):
                return _records(repository, self._project, old, self.state, since_ns)
        return ()


def read_state(repository: Repository) -> GitState:
    refs, elsewhere, head = {}, [], ""
    for line in repository.lines("for-each-ref", "--format=%(HEAD)%(refname) %(objectname) %(worktreepath)"):
        name, commit, worktree = line[1:].split(" ", 2)
        refs[name] = commit
        if line[0] == "*":
            head = name
        elif worktree:
            elsewhere.append(name)
    if not head:
        try:
            head = repository.run("symbolic-ref", "HEAD").strip()
        except GitError:
            head = repository.run("rev-parse", "--verify", "HEAD").strip()
    entries = repository.lines("log", "-g", "--format=%H %gs", "refs/stash", "--") if "refs/stash" in refs else ()
    stash = {commit: message for commit, _, message in (entry.partition(" ") for entry in entries)}
    operation = next((name for file, name in _OPERATIONS.items() if (repository.git_folder / file).exists()), "")
    state = GitState(head, refs, elsewhere, stash, {}, operation)
    return state._replace(staged=differences(repository, "diff-index", "--cached", _tree(repository, state.commit)))


def differences(repository: Repository, command: str, *arguments: str) -> dict[str, tuple[str, str]]:
    """By path, the mode and object on each side."""
    fields = repository.lines(command, "-z", "--raw", "--no-renames", "--no-abbrev", *arguments, "--")
    found = {}
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, status = summary[1:].split()
        after = UNMERGED if status == "U" else f"{new_mode} {new}" if int(new_mode) else ""
        found[path] = f"{old_mode} {old}" if int(old_mode) else "", after
    return found


def _records(
    repository: Repository, project: Path, old: GitState, new: GitState, since_ns: int
) -> tuple[GitRecord, ...]:
    names = {name for name, _ in old.refs.items() ^ new.refs.items()} | {old.head, new.head}
    branches = sorted(name for name in names - {*old.elsewhere, *new.elsewhere} if name.startswith(BRANCHES))
    records = [
        GitRecord("head", "HEAD", old.head, new.head),
        *(GitRecord("branch", name, old.refs.get(name, ""), new.refs.get(name, "")) for name in branches),
        *(GitRecord("stash", commit, text, "") for commit, text in old.stash.items() if commit not in new.stash),
        *(GitRecord("stash", commit, "", text) for commit, text in new.stash.items() if commit not in old.stash),
    ]
    if old.operation != new.operation:
        records.append(GitRecord("operation", "operation", old.operation, new.operation))
    with suppress(GitError):  # The old commits are gone, which undo will say.
        records += _new_commits(repository, old, new, branches)
        records += _index_records(repository, project, old, new, since_ns)
    return tuple(records) if any(record.before != record.after for record in records) else ()


def _new_commits(repository: Repository, old: GitState, new: GitState, branches: list[str]) -> Iterator[GitRecord]:
    """Those that were made here and not fetched, and older unpublished ones that a branch was moved on to."""
    moved = (name for name, _ in new.refs.items() - old.refs.items() if name.startswith(REMOTES))
    fetched = [new.refs[name] for name in moved if not name.endswith("/HEAD") and not _was_pushed(repository, name)]
    tips = {new.commit, *(new.refs.get(name, "") for name in branches)}
    made = _commits(repository, tips, {old.commit, *old.refs.values(), *fetched})
    yield from (GitRecord("commit", commit, "", subject) for commit, subject in made.items())
    published = {*fetched, *(commit for name, commit in old.refs.items() if name.startswith(REMOTES))}
    for name in old.refs.keys() & new.refs.keys() & set(branches):
        older = _commits(repository, {new.refs[name]}, {old.refs[name], *published})
        yield from (GitRecord("commit", commit, text, text) for commit, text in older.items() if commit not in made)


def _commits(repository: Repository, tips: set[str], known: set[str]) -> dict[str, str]:
    """The subjects of those that lead to a tip and to nothing known, oldest first."""
    if not (tips := tips - known - {""}):
        return {}
    revisions = "".join(f"{revision}\n" for revision in (*tips, *(f"^{commit}" for commit in known if commit)))
    lines = repository.lines("log", "--ignore-missing", "--reverse", "--format=%H %s", "--stdin", stdin=revisions)
    return {
        commit: text[:100] or commit for commit, _, text in (each.partition(" ") for each in lines[:_NEW_COMMITS_KEPT])
    }


def _was_pushed(repository: Repository, remote_branch: str) -> bool:
    """Whether it last moved by a push, and not by a fetch. Without a reflog, a push is assumed."""
    return repository.run("log", "-g", "-1", "--format=%gs", remote_branch, "--").strip() in ("update by push", "")


def _index_records(
    repository: Repository, project: Path, old: GitState, new: GitState, since_ns: int
) -> Iterator[GitRecord]:
    committed = {}
    if old.commit != new.commit:
        trees = _tree(repository, old.commit), _tree(repository, new.commit)
        committed = differences(repository, "diff-tree", "-r", *trees)
    for path in sorted({*committed, *old.staged, *new.staged}):
        in_head = (old.staged.get(path) or new.staged.get(path) or ("",))[0]
        in_old_head, in_new_head = committed.get(path, (in_head, in_head))
        before = old.staged[path][1] if path in old.staged else in_old_head
        after = new.staged[path][1] if path in new.staged else in_new_head
        if before != after:
            file = repository.top / path
            rewritten = not file.is_relative_to(project) and _changed_since(file, since_ns)
            yield GitRecord("outside" if rewritten else "index", path, before, after)


def _changed_since(file: Path, since_ns: int) -> bool:
    """For a file that is gone, the nearest folder tells."""
    changed_ns = next(_found(file, *file.parents)).st_ctime_ns
    return changed_ns >= since_ns - clock_slack(changed_ns)


def _tree(repository: Repository, commit: str) -> str:
    return commit or repository.run("hash-object", "-t", "tree", "--stdin").strip()


def _statuses(repository: Repository) -> Iterator[os.stat_result]:
    """git renames a new file into place, so a folder's time shows that a branch in it moved."""
    own, common = repository.git_folder, repository.common_folder
    yield from _found(*(os.path.join(own, name) for name in ("HEAD", "reftable", *_OPERATIONS)))
    yield from _found(*(os.path.join(common, name) for name in ("packed-refs", "reftable", "logs/refs/stash")))
    yield from _found(*(folder for folder, _, _ in os.walk(os.path.join(common, BRANCHES))))


def _found(*paths: Path | str) -> Iterator[os.stat_result]:
    for path in paths:
        try:
            yield os.lstat(path)
        except OSError:
            continue
