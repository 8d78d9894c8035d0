"""Draw the patch of a change that has landed, for the chat."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from rich.segment import Segment
from textual.strip import Strip

from smith_tui.model.frozen import frozen
from smith_tui.ui.drawing.safe import one_line
from smith_tui.ui.drawing.syntax import highlight, language_of
from smith_tui.ui.review.rendering.code import Change, changed_line, lay_out, split_end, unchanged_line
from smith_tui.ui.review.rendering.word_diff import pair_lines
from smith_tui.ui.theme.theme import Theme
from smith_tui.workspace.diff import NO_NEWLINE
from smith_tui.workspace.lines import split_lines

_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_CHANGES: dict[str, Change] = {"+": "added", "-": "removed"}


@frozen
class _Line:
    number: int
    change: Change | None
    text: str


def draw_patch(patch: str, path: str, width: int, theme: Theme) -> list[Strip]:
    """`patch` is a `FileRecord.patch`. Takes about 0.3 ms a line."""
    hunks, remark = _parse(patch)
    lines = [line for hunk in hunks for line in hunk]
    digits = len(str(max((line.number for line in lines), default=0)))
    usual_end = next((end for line in lines if (end := split_end(line.text)[1])), "\n")
    rows: list[list[Segment]] = []
    for hunk in hunks:
        if rows:
            rows.append([Segment("⋮".rjust(digits + 1), theme.style("gutter"))])
        for line, segments in zip(hunk, _styled(hunk, language_of(path), usual_end, theme), strict=True):
            rows += lay_out(f" {line.number:>{digits}}", segments, line.change, width, theme)
    if remark:
        rows.append([Segment(f"{'⋮':>{digits + 1}}   {one_line(remark)}", theme.style("faint"))])
    return [Strip(row).adjust_cell_length(width) for row in rows]


def _parse(patch: str) -> tuple[list[list[_Line]], str]:
    """The hunks, and what the patch says of being cut."""
    hunks: list[list[_Line]] = []
    old = new = 0
    remark = ""
    for text in split_lines(patch):
        if header := _HEADER.match(text):
            old, new = int(header[1]), int(header[2])
            hunks.append([])
        elif text.startswith(NO_NEWLINE) and hunks and hunks[-1]:
            hunks[-1][-1] = replace(hunks[-1][-1], text=hunks[-1][-1].text.removesuffix("\n"))
        elif text.startswith("\\"):
            remark = text[1:].strip()
        elif hunks:
            change = _CHANGES.get(text[0])
            hunks[-1].append(_Line(old if change == "removed" else new, change, text[1:]))
            old, new = old + (change != "added"), new + (change != "removed")
    return [hunk for hunk in hunks if hunk], remark


def _styled(hunk: list[_Line], language: str, usual_end: str, theme: Theme) -> Iterator[list[Segment]]:
    old, new = (
        iter(highlight([split_end(line.text)[0] for line in hunk if line.change != other], language, theme))
        for other in ("added", "removed")
    )
    for line, partner in zip(hunk, _partners(hunk), strict=True):
        if line.change:
            segments = next(old if line.change == "removed" else new)
            yield changed_line(segments, line.text, line.change, partner, usual_end, theme)
        else:
            next(old)
            yield unchanged_line(next(new), theme)


def _partners(hunk: list[_Line]) -> Iterator[str | None]:
    for _, grouped in groupby(hunk, key=lambda line: line.change is None):
        run = list(grouped)
        old, new = ([line.text for line in run if line.change == change] for change in ("removed", "added"))
        if (pairs := pair_lines(old, new)) is None:
            pairs = {index: index for index in range(min(len(old), len(new)))}
        partners = {i: new[j] for i, j in pairs.items()} | {len(old) + j: old[i] for i, j in pairs.items()}
        yield from map(partners.get, range(len(run)))
