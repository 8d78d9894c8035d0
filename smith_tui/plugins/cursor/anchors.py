"""Placing a sketch by its anchors: the lines at either end of each piece that the file already has."""

from collections.abc import Sequence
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
    stem,
)
from smith_tui.plugins.cursor.sketch import Piece, quoted, span

_MOST_PLACES = 64
_MOST_COMPARED = 200_000_000
"""Pairs of lines, for the readings of one piece."""


class Unsure(Exception):
    """The anchors do not settle where a piece goes. The message says why."""


class Place(NamedTuple):
    start: int
    end: int
    """The lines of the file that the piece stands for."""
    lines: tuple[str, ...]


def apply(pieces: Sequence[Piece], old: list[str]) -> list[str]:
    """The file's new lines. Raises `Unsure`."""
    spelling = Spelling(line.rstrip() for piece in pieces for line in piece.lines)
    text = spelling.of(map(str.rstrip, old))
    searches = [_Search(piece, spelling, old, text) for piece in pieces]
    placed: dict[int, Place] = {}
    doubts: dict[int, tuple[tuple[int, int], Unsure]] = {}
    count = -1
    while count < len(placed):  # each piece that is placed leaves its neighbours less room
        count = len(placed)
        for index, search in enumerate(searches):
            low = max((place.end for other, place in placed.items() if other < index), default=0)
            high = min((place.start for other, place in placed.items() if other > index), default=len(old))
            if index not in placed and not (index in doubts and doubts[index][0] == (low, high)):
                try:
                    placed[index] = search.between(low, high)
                except Unsure as doubt:
                    doubts[index] = (low, high), doubt
    if unplaced := doubts.keys() - placed.keys():
        raise doubts[min(unplaced)][1]
    new, position = [], 0
    for _, place in sorted(placed.items()):
        new += [*old[position : place.start], *place.lines]
        position = place.end
    new += old[position:]
    if new == old:
        raise Unsure("Its anchors place the sketch where the file already reads the same.")
    return new


class _Search:
    """One piece. Its anchors are its longest start, the head, and its longest end, the tail, that the file has."""

    def __init__(self, piece: Piece, spelling: Spelling, old: list[str], text: str) -> None:
        self._piece, self._old, self._text = piece, old, text
        self._run = spelling.of(map(str.rstrip, piece.lines))
        self._head = longest_start(self._run, text)
        self._tail = longest_start(self._run[::-1], text[::-1])

    def between(self, low: int, high: int) -> Place:
        size = len(self._run)
        starts = self._find(self._run[: self._head], low, high)
        if self._head == size:
            start, end = self._only([(start, start + size) for start in starts])
            return Place(start, end, tuple(self._old[start:end]))
        ends = [end + self._tail for end in self._find(self._run[size - self._tail :], low, high)]
        if not (self._head or self._tail):
            return self._unanchored(low, high)
        if not (self._head and self._tail):
            return self._half_anchored(starts, ends, low, high)
        start, end = self._only(self._best([(s, e) for s in starts for e in ends if self._are_apart(s, e)]))
        return self._checked(start, end)

    def _find(self, anchor: str, low: int, high: int) -> list[int]:
        found = [*islice(places(anchor, self._text, low, high), _MOST_PLACES + 1)] if anchor else []
        if len(found) > _MOST_PLACES:
            raise Unsure(f"The context in {self._piece.name} occurs all over the file.")
        return found

    def _are_apart(self, start: int, end: int) -> bool:
        """Whether each anchor has a line of its own."""
        return start < end - self._tail and start + self._head < end

    def _best(self, readings: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Less each reading that only reaches past another one, to lose more lines and match none more."""
        if sum(end - start for start, end in readings) * len(self._run) > _MOST_COMPARED:
            return readings
        kept: dict[tuple[int, int], int] = {}
        for start, end in sorted(readings, key=lambda reading: reading[1] - reading[0]):
            inner = [shared for (first, last), shared in kept.items() if start <= first and last <= end]
            if inner and end - start - len(self._run) > UNSTATED_REMOVAL:
                continue
            shared = LCSseq.similarity(self._run, self._text[start:end])
            if shared > max(inner, default=-1):
                kept[start, end] = shared
            if len(kept) > 3:
                break
        return sorted(kept)

    def _only(self, readings: list[tuple[int, int]]) -> tuple[int, int]:
        if len(readings) == 1:
            return readings[0]
        if not readings:
            raise Unsure(f"The context in {self._piece.name} is not in the file in that order.")
        where = " or ".join(span(start + 1, end) for start, end in readings[:3]) + " or more" * (len(readings) > 3)
        raise Unsure(f"The context in {self._piece.name} fits {where} of the file.")

    def _half_anchored(self, starts: list[int], ends: list[int], low: int, high: int) -> Place:
        """An end of the file stands in for the missing anchor, where that leaves no doubt about what is replaced."""
        piece, last = self._piece, len(self._old)
        if self._head:
            start, end = self._only([(start, start + self._head) for start in starts])
            beyond, is_open, whole, is_free = self._old[end:], piece.below is not None, (start, last), high == last
            is_fragment, index = piece.above is None and start > 0, -1
        else:
            start, end = self._only([(end - self._tail, end) for end in ends])
            beyond, is_open, whole, is_free = self._old[:start], piece.above is not None, (0, end), low == 0
            is_fragment, index = piece.below is None and end < last, 0
        written = piece.lines[self._head : len(piece.lines) - self._tail]
        room = 0 if is_open or is_fragment else len(filled(written))
        if not is_free or len(filled(beyond)) > room or lost_block(beyond, written, min(map(depth, filled(written)))):
            raise self._missing(index)
        return self._place(*whole)

    def _unanchored(self, low: int, high: int) -> Place:
        """Code that is plainly new, before the first marker or after the last, goes at that end of the file."""
        piece, last = self._piece, len(self._old)
        outermost = [line for line in piece.lines if has_words(line) and not depth(line)]
        stems = {stem(line) for line in self._old if not depth(line)}
        if depth(piece.lines[0]) or not outermost or any(stem(line) in stems for line in outermost):
            raise self._missing(0)
        if piece.above is not None and piece.below is None and high == last:
            return Place(last, last, ("",) * piece.blanks_above + piece.lines)
        if piece.above is None and piece.below is not None and low == 0:
            return Place(0, 0, piece.lines + ("",) * piece.blanks_below)
        raise self._missing(0)

    def _missing(self, index: int) -> Unsure:
        number, side = self._piece.number + index % len(self._run), "ends" if index else "begins"
        return Unsure(
            f"Line {number} of the sketch, {quoted(self._piece.lines[index])}, is not in the file, "
            f"so nothing shows where the change {side}."
        )

    def _checked(self, start: int, end: int) -> Place:
        """A new line can look like an anchor, and a marker can be forgotten. Either would lose code."""
        lines, size = self._piece.lines, len(self._run)
        removed = self._old[start + self._head : end - self._tail]
        written = lines[self._head : size - self._tail]
        doubt = f"Read by its anchors, {self._piece.name} would remove"
        if (shrinks := end - start - size) > UNSTATED_REMOVAL:
            raise Unsure(f"{doubt} {counted(shrinks, 'line')} from {span(start + 1, end)} of the file.")
        if filled(removed) and any(line.strip() in ("...", "…") for line in written):
            raise Unsure(f"{doubt} code in favour of a bare `...`, which is not a marker.")
        for anchor in (slice(self._head), slice(size - self._tail, size)):
            is_weak = sum(map(has_words, lines[anchor])) < 2 or self._text.count(self._run[anchor]) > 1
            level = min(map(depth, filled(lines[anchor])))
            # Anchors that overlap in the piece leave nothing between them, so what the piece lacks is counted.
            lacking = [line for line in self._old[start:end] if line not in lines] if not written else removed
            if is_weak and (block := lost_block(lacking, lines, level)):
                raise Unsure(f"{doubt} the block {quoted(block)}, on the strength of little context.")
        return self._place(start, end)

    def _place(self, start: int, end: int) -> Place:
        """Context keeps the file's own white space at the ends of lines."""
        lines, own = list(self._piece.lines), self._old[start:end]
        for block in LCSseq.opcodes(self._text[start:end], self._run).as_matching_blocks():
            for index, line in enumerate(own[block.a : block.a + block.size], block.b):
                lines[index] = line
        return Place(start, end, tuple(lines))
