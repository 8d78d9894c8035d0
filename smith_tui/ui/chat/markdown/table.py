"""Tables that fit the width: cells wrap, and where columns cannot fit, each row becomes a record."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment

from smith_tui.ui.chat.blocks import Line, Page
from smith_tui.ui.drawing.wrap import expand_tabs, plain, wrap

Cell = Sequence[Segment]

_DIVIDER = " │ "
_NARROWEST = 8


def table_lines(rows: Sequence[Sequence[Cell]], alignments: Sequence[str], page: Page) -> list[Line]:
    """The first row is the header."""
    wanted = [max(1, *(cell_len(plain(expand_tabs(cell))) for cell in column)) for column in zip(*rows, strict=True)]
    room = page.width - len(_DIVIDER) * (len(wanted) - 1)
    if sum(min(width, _NARROWEST) for width in wanted) > room:
        return _records(rows, page)
    widths = _share(room, wanted)
    rule = Line([page.ink("─┼─".join("─" * width for width in widths), "border")], fit="clip")
    header, *body = [_row(row, widths, alignments, page) for row in rows]
    ruled = any(len(row) > 1 for row in body)
    lines = [*header, rule]
    for index, row in enumerate(body):
        lines += [rule, *row] if ruled and index else row
    return lines


def _share(room: int, wanted: Sequence[int]) -> list[int]:
    """Narrow columns get what they want, and the wide ones share the rest."""
    widths = list(wanted)
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - done))
        room -= widths[column]
    return widths


def _row(cells: Sequence[Cell], widths: Sequence[int], alignments: Sequence[str], page: Page) -> list[Line]:
    divider = page.ink(_DIVIDER, "border")
    lines = []
    for pieces in zip_longest(*map(wrap, cells, widths), fillvalue=()):
        segments: list[Segment] = []
        for piece, width, alignment in zip(pieces, widths, alignments, strict=True):
            spare = width - cell_len(plain(piece))
            left = {"right": spare, "center": spare // 2}.get(alignment, 0)
            segments += [Segment(" " * left), *piece, Segment(" " * (spare - left)), divider]
        lines.append(Line(segments[:-2], fit="clip"))
    return lines


def _records(rows: Sequence[Sequence[Cell]], page: Page) -> list[Line]:
    header, *body = rows
    colon, hang = page.ink(": ", "muted"), [Segment("  ")]
    lines: list[Line] = []
    for row in body:
        lines += [Line(), *(Line([*name, colon, *cell], hang=hang) for name, cell in zip(header, row, strict=True))]
    return lines[1:] or [Line(name) for name in header]
