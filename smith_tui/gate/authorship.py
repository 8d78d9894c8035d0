"""Whose work a change is, as far as the commands that were running tell. All of it blocks."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from smith_tui.model.actions import Command
from smith_tui.model.changes import FileRecord
from smith_tui.model.events import Landed
from smith_tui.permissions.rules.command_effects import TooTangled, effects_of
from smith_tui.permissions.rules.programs import name_of


class Watch(NamedTuple):
    """Something of the model's that may be changing the project."""

    command: Command | None
    call_id: str = ""
    turns: tuple[int, ...] = ()
    """Empty for the turn that is running."""


def attribute(found: Landed, watches: Sequence[Watch], others: Sequence[Command], project: Path) -> Iterator[Landed]:
    """One event for each call. A file goes to the command that names it, else to the first of `watches`.

    What only one of the `others` names is left out: those are the user's commands, and other Smiths'.
    """
    named = [(watch.call_id, set(written_by(watch.command))) for watch in watches if watch.command and found.files]
    theirs = {path for command in others for path in written_by(command)} if found.files else set()
    if found.git and any(map(runs_git, others)) and not any(runs_git(w.command) for w in watches if w.command):
        found = replace(found, git=())
    by_git = [record.name for record in found.git if record.kind == "index" and _moves_head(found)]
    top = next((folder for folder in (project, *project.parents) if by_git and (folder / ".git").exists()), project)
    checked_out = {os.path.join(top, name) for name in by_git}
    files: dict[str, list[FileRecord]] = {watches[0].call_id: []}
    for record in found.files:
        places = {record.path, record.moved_from, *map(str, Path(record.path).parents)}
        if (call_id := next((call_id for call_id, paths in named if places & paths), None)) is not None:
            files.setdefault(call_id, []).append(record)
        elif not places & theirs:
            files[watches[0].call_id].append(replace(record, uncertain=record.path not in checked_out))
    for call_id, records in files.items():
        rest = found if call_id == watches[0].call_id else Landed((), "command")
        turns = next(watch.turns for watch in watches if watch.call_id == call_id)
        yield replace(rest, files=tuple(records), call_id=call_id, turns=turns)


def written_by(command: Command) -> Iterator[str]:
    """The files and folders that a command plainly changes, as real paths."""
    with suppress(TooTangled, ValueError):
        for path, changes in effects_of(command.text).files(command.folder):
            if changes:
                parent, name = os.path.split(os.path.normpath(path))
                yield os.path.join(os.path.realpath(parent), name)


def git_verbs(command: Command) -> Iterator[Sequence[str]]:
    """The arguments of each git command in it."""
    with suppress(TooTangled):
        yield from (words[1:] for words in effects_of(command.text).commands if name_of(words) == "git")


def runs_git(command: Command) -> bool:
    return any(git_verbs(command))


def _moves_head(found: Landed) -> bool:
    """To commits that were there before, so that git itself wrote the files that differ."""
    kinds = {record.kind for record in found.git if record.before != record.after}
    return bool(kinds & {"head", "branch"}) and "commit" not in kinds
