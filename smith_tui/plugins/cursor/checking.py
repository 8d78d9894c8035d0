"""Checking an apply model's answer: it has all that the sketch wrote, nothing else, and all that the sketch skipped."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from smith_tui.api import counted
from smith_tui.plugins.cursor.shape import (
    UNSTATED_REMOVAL,
    Spelling,
    depth,
    filled,
    has_words,
    longest_start,
    lost_block,
    places,
)
from smith_tui.plugins.cursor.sketch import Piece, is_marker, quoted, span

_MOST_PLACES = 64


class Unfaithful(Exception):
    """The message completes the sentence "The answer ..."."""


class _Hunk(NamedTuple):
    start: int
    end: int
    new_start: int
    new_end: int


class _Run(NamedTuple):
    """Lines of the answer that are lines of one piece, in a row."""

    start: int
    end: int
    piece: Piece


def checked(pieces: Sequence[Piece], old: list[str], answer: list[str], first_line: int = 1) -> list[str]:
    """The answer, with the white space of skipped lines put back. `old` starts at `first_line` of its file."""
    comparison = _Comparison(pieces, old, answer, first_line)
    comparison.check()
    return comparison.mended()


class _Comparison:
    """Positions count only lines that are not blank, and lines are compared without the white space around them."""

    def __init__(self, pieces: Sequence[Piece], old: list[str], answer: list[str], first_line: int) -> None:
        self._pieces, self._old, self._answer, self._first_line = pieces, old, answer, first_line
        self._old_at = [index for index, line in enumerate(old) if line.strip()]
        self._new_at = [index for index, line in enumerate(answer) if line.strip()]
        self._before, self._after = filled(old), filled(answer)
        self._written = {line.strip() for piece in pieces for line in piece.lines}
        self._spelling = Spelling([*self._written, *map(str.strip, (*old, *answer))])
        self._was, self._is = (self._spelling.of(map(str.strip, lines)) for lines in (self._before, self._after))
        self._kept = {
            block.b + offset: block.a + offset
            for block in LCSseq.opcodes(self._was, self._is).as_matching_blocks()
            for offset in range(block.size)
        }
        """Where each unchanged line of the answer was."""
        self._runs: list[_Run] = []

    def check(self) -> None:
        added = [line for index, line in enumerate(self._after) if index not in self._kept]
        if invented := next((line for line in added if line.strip() not in self._written), None):
            what = "left a marker in place of code" if is_marker(invented) else "has a line that the sketch has not"
            raise Unfaithful(f"{what}: {quoted(invented)}")
        self._runs = [run for piece in self._pieces for run in self._runs_of(piece)]
        if len(added) > sum(run.end - run.start for run in self._runs):
            raise Unfaithful("repeats lines of the sketch")
        for hunk in self._hunks():
            if not any(self._is_asked_for(each, run) for each in self._slid(hunk) for run in self._runs):
                first, last = (self._old_at[index] + self._first_line for index in (hunk.start, hunk.end - 1))
                raise Unfaithful(
                    f"drops {counted(last - first + 1, 'line')} that the sketch skips: {span(first, last)} of the "
                    f"file, from {quoted(self._before[hunk.start])}"
                )

    def mended(self) -> list[str]:
        sketched = {index for run in self._runs for index in range(run.start, run.end)}
        old_at, new_at = [*self._old_at, len(self._old)], [*self._new_at, len(self._answer)]
        kept = self._kept | {-1: -1, len(self._after): len(self._before)}
        lines: list[str] = []
        may_shift = False
        for index, at in enumerate(new_at):
            origin = kept.get(index)
            if origin is not None and kept.get(index - 1) == origin - 1 and not {index - 1, index} <= sketched:
                lines += self._old[old_at[origin - 1] + 1 if origin else 0 : old_at[origin]]
            else:
                lines += self._answer[new_at[index - 1] + 1 if index else 0 : at]
            if index < len(self._after):
                line, own = self._answer[at], self._answer[at] if origin is None else self._before[origin]
                # Skipped code may change its depth only next to the sketch, as when an `if` is put around it.
                shifts = line.rstrip() != own.rstrip() and (index in sketched or may_shift)
                may_shift = shifts or index in sketched
                lines.append(line if shifts else own)
        return lines

    def _runs_of(self, piece: Piece) -> Iterator[_Run]:
        """A piece is in several runs where the answer kept code that no marker stood for."""
        numbers = [number for number, line in enumerate(piece.lines, piece.number) if line.strip()]
        rest = self._spelling.of(map(str.strip, filled(piece.lines)))
        position = 0
        while rest:
            size = longest_start(rest, self._is[position:])
            if not size:
                number = numbers[-len(rest)]
                raise Unfaithful(f"lacks line {number} of the sketch, {quoted(piece.lines[number - piece.number])}")
            starts = [*islice(places(rest[:size], self._is, position), _MOST_PLACES)]
            yield from (_Run(start, start + size, piece) for start in starts)
            rest, position = rest[size:], starts[0] + size

    def _hunks(self) -> Iterator[_Hunk]:
        """Those that remove something."""
        start = new_start = 0
        for new_end, end in [*self._kept.items(), (len(self._after), len(self._before))]:
            if start < end:
                yield _Hunk(start, end, new_start, new_end)
            start, new_start = end + 1, new_end + 1

    def _slid(self, hunk: _Hunk) -> Iterator[_Hunk]:
        """A removal that is bordered by a copy of its own first or last line might as well lie a line further on."""
        yield hunk
        for step in (-1, 1) if hunk.new_start == hunk.new_end else ():
            moved = hunk
            for _ in range(UNSTATED_REMOVAL):
                one, other = (moved.start, moved.end) if step > 0 else (moved.start - 1, moved.end - 1)
                if one < 0 or other >= len(self._was) or self._was[one] != self._was[other]:
                    break
                moved = _Hunk(*(position + step for position in moved))
                yield moved

    def _is_asked_for(self, hunk: _Hunk, run: _Run) -> bool:
        if not (run.start <= hunk.new_start and hunk.new_end <= run.end):
            return False
        above, below = (
            any(index in self._kept and has_words(self._after[index]) for index in side)
            for side in (range(run.start, hunk.new_start), range(hunk.new_end, run.end))
        )
        if above and below:
            # If the context on either side is also among the lines that go, the sketch fits without losing them.
            sides = self._is[run.start : hunk.new_start], self._is[hunk.new_end : run.end]
            return not any(side in self._was[hunk.start : hunk.end] for side in sides)
        piece, removed = run.piece, self._before[hunk.start : hunk.end]
        written = self._after[hunk.new_start : hunk.new_end]
        starts_file = piece.above is None and run.start == 0
        ends_file = piece.below is None and run.end == len(self._after)
        if (above or starts_file) and (below or ends_file):
            # Without any marker, it may be a fragment that the apply model took for the whole file.
            is_marked = piece.above is not None or piece.below is not None
            return len(removed) <= len(written) + UNSTATED_REMOVAL * is_marked
        # Next to a marker, new statements may replace as many old ones, each with whatever is nested in it.
        marker = (piece.below if above or starts_file else piece.above) or ""
        level = max(depth(marker), min(map(depth, filled(piece.lines))))
        lost, gained = (sum(depth(line) <= level for line in lines) for lines in (removed, written))
        is_body = above and bool(written)
        if lost > gained or (depth(removed[0]) > level and not is_body and len(removed) > len(written)):
            return False
        return lost_block(removed, piece.lines, level) is None
