"""Paths on a sheet. Nothing here knows its whole height, so nothing beyond the screen is ever wrapped."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from smith_tui.ui.review.rendering.row_renderer import RowRenderer


class Place(NamedTuple):
    """One line on the screen."""

    row: int
    piece: int = 0
    line: int = 0


def downward(sheet: RowRenderer, start: Place) -> Iterator[Place]:
    row, piece, line = settled(sheet, start)
    while row < len(sheet.rows):
        yield from (Place(row, piece, each) for each in range(line, len(sheet.draw(row, piece))))
        row, piece, line = (row, piece + 1, 0) if piece + 1 < sheet.pieces(row) else (row + 1, 0, 0)


def upward(sheet: RowRenderer, start: Place) -> Iterator[Place]:
    row, piece, line = settled(sheet, start)
    while True:
        yield from (Place(row, piece, each) for each in range(line, -1, -1))
        if not row and not piece:
            return
        row, piece, line = Place(row, piece - 1, len(sheet.draw(row, piece - 1)) - 1) if piece else end(sheet, row - 1)


def moved(sheet: RowRenderer, start: Place, lines: int) -> Place:
    """Positive is down. It stops at either end."""
    return list(islice((downward if lines > 0 else upward)(sheet, start), abs(lines) + 1))[-1]


def end(sheet: RowRenderer, row: int) -> Place:
    piece = sheet.pieces(row) - 1
    return Place(row, piece, len(sheet.draw(row, piece)) - 1)


def settled(sheet: RowRenderer, place: Place) -> Place:
    """The nearest place that still exists after a change of width or content."""
    row = min(place.row, len(sheet.rows) - 1)
    piece = min(place.piece, sheet.pieces(row) - 1)
    return Place(row, piece, min(place.line, len(sheet.draw(row, piece)) - 1))
