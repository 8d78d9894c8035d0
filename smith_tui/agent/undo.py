"""Plan an undo, a redo, a rewind or a review after the fact, from the `Landed` events of a log. All of it blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FileRecord
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Entry, Landed
from smith_tui.model.frozen import frozen
from smith_tui.workspace.history.history import History
from smith_tui.workspace.history.reverting import since, take_back


@frozen
class Restoration:
    changes: ChangeSet
    turns: tuple[int, ...]
    """For the `Landed` event that records it. Empty where only a revert is taken back."""
    warnings: tuple[str, ...] = ()
    made: frozenset[Path] = frozenset()
    """For `restore`: the folders and hard links that came with the changes that are taken back."""


@dataclass(slots=True)
class _Step:
    """What one /undo takes back: the changes of a turn, or one revert."""

    start: int
    """The id of the turn's message, or of the revert's own entry."""
    turns: tuple[int, ...]
    files: list[FileRecord] = field(default_factory=list)
    uncovered: list[str] = field(default_factory=list)


@frozen
class _Undone:
    steps: list[_Step]
    landed: Landed


def plan_undo(entries: Sequence[Entry], history: History) -> Restoration:
    """Take back the latest step that still stands. One that would change no file is passed over, and that is said."""
    done, _ = _replay(entries)
    passed: list[str] = []
    left: set[str] = set()
    for index in reversed(range(len(done))):
        step = done[index]
        # A file that could not be restored stays as it is, rather than get an even older copy.
        files = [record for record in step.files if record.path not in left]
        reversal = take_back(files, history, "undo")
        warnings = [*passed, *reversal.warnings, *step.uncovered]
        if reversal.changes.changes:
            if index < len(done) - 1:
                warnings.insert(0, "Nothing that came later can be undone, so this takes back earlier changes.")
            return Restoration(reversal.changes, step.turns, _unique(warnings), history.made(files))
        passed, left = warnings, left | reversal.left
    raise SmithError(" ".join(["There is nothing to undo.", *_unique(passed)]))


def plan_redo(entries: Sequence[Entry], history: History) -> Restoration:
    """Take back the latest undo or rewind, as it really landed."""
    _, undone = _replay(entries)
    passed: list[str] = []
    if undone:
        landed = undone[-1].landed
        reversal = take_back(landed.files, history, "redo")
        if reversal.changes.changes:
            return Restoration(reversal.changes, landed.turns, reversal.warnings, history.made(landed.files))
        passed += reversal.warnings
    raise SmithError(" ".join(["There is nothing to redo.", *passed]))


def plan_rewind(entries: Sequence[Entry], history: History, turn: int) -> Restoration:
    """Take back every step from the message with the id `turn` on."""
    steps = [step for step in _replay(entries)[0] if step.start >= turn]
    files = [record for step in steps for record in step.files]
    reversal = take_back(files, history, "undo")
    warnings = _unique([*reversal.warnings, *(sentence for step in steps for sentence in step.uncovered)])
    if not reversal.changes.changes:
        raise SmithError(" ".join(["There are no changes to take back since that message.", *warnings]))
    turns = sorted({turn, *(each for step in steps for each in step.turns)})
    return Restoration(reversal.changes, tuple(turns), warnings, history.made(files))


def plan_diff(entries: Sequence[Entry], history: History, turn: int | None) -> Restoration:
    """The way from before a turn, or with None from before the conversation, to the disk as it is now."""
    landings = [
        event
        for entry in entries
        if isinstance(event := entry.event, Landed)
        and (turn is None or (turn in event.turns and event.cause in ("edit", "command")))
    ]
    files = [record for landed in landings for record in landed.files]
    found = since(files, history)
    warnings = _unique([*found.warnings, *(sentence for landed in landings for sentence in landed.uncovered)])
    if not found.changes.changes:
        start = "this conversation" if turn is None else "that turn"
        raise SmithError(" ".join([f"No file differs from before {start}.", *warnings]))
    turns = sorted({each for landed in landings for each in landed.turns})
    return Restoration(found.changes, tuple(turns), warnings, history.made(files))


def _replay(entries: Iterable[Entry]) -> tuple[list[_Step], list[_Undone]]:
    """The steps that stand, and the undos that can be redone, each with the latest last."""
    done: list[_Step] = []
    undone: list[_Undone] = []
    for entry in entries:
        match entry.event:
            case Landed(cause="undo") as landed:
                first = _first_undone(done, landed)
                undone.append(_Undone(done[first:], landed))
                del done[first:]
            case Landed(cause="redo"):
                done += undone.pop().steps if undone else []
            case Landed() as landed:
                turns = () if landed.cause == "revert" else landed.turns
                _open_step(done, turns, entry.id)
                done[-1].files += landed.files
                done[-1].uncovered += landed.uncovered
                if landed.files:
                    undone.clear()
    return done, undone


def _open_step(done: list[_Step], turns: tuple[int, ...], entry: int) -> None:
    """Make the last step the one for these turns. A revert in the middle of a turn becomes a part of it."""
    latest = next((index for index in reversed(range(len(done))) if done[index].turns), None)
    if latest is None or done[latest].turns != turns:
        done.append(_Step(min(turns, default=entry), turns))
        return
    for revert in done[latest + 1 :]:
        done[latest].files += revert.files
    del done[latest + 1 :]


def _first_undone(done: Sequence[_Step], landed: Landed) -> int:
    """An undo that names turns took back everything from the first of them on; one that names none, the last revert."""
    if landed.turns:
        return next((index for index, step in enumerate(done) if step.start >= min(landed.turns)), len(done))
    return max((index for index, step in enumerate(done) if not step.turns), default=len(done))


def _unique(sentences: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(sentences))
