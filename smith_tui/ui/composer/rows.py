"""Soft wrapping that keeps offsets into the text, so that a cursor can be placed on it."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from rich.cells import cell_len

from smith_tui.ui.composer import graphemes
from smith_tui.ui.drawing.safe import visible

_TAB = "    "


class Rows:
    """The screen rows of a text. One column is kept free, for the cursor after a full row."""

    def __init__(self, text: str, width: int) -> None:
        self.text, self.width = text, width
        self.spans: list[tuple[int, int]] = []
        offset = 0
        for line in text.split("\n"):
            self.spans += [(offset + start, offset + end) for start, end in _wrap(line, max(width - 1, 1))]
            offset += len(line) + 1

    def row_of(self, offset: int) -> int:
        return bisect_right(self.spans, offset, key=lambda span: span[0]) - 1

    def column_of(self, offset: int) -> int:
        return sum(cell_len(shown) for start, shown in self.glyphs(self.row_of(offset)) if start < offset)

    def offset_at(self, row: int, column: int) -> int:
        end = self.spans[row][1]
        for start, shown in self.glyphs(row):
            column -= cell_len(shown)
            if column < 0:
                return start
        # The end of a wrapped row is the start of the next one.
        return end if self.row_of(end) == row else start

    def glyphs(self, row: int) -> Iterator[tuple[int, str]]:
        """Each character's offset, and what is drawn for it."""
        first, last = self.spans[row]
        text = self.text[first:last]
        return ((first + start, _shown(text[start:end])) for start, end in graphemes.spans(text))


@lru_cache(maxsize=4096)
def _shown(character: str) -> str:
    if character == "\t":
        return _TAB
    shown = visible(character)
    return shown if cell_len(shown) else "◌" + shown


@lru_cache(maxsize=8192)
def _wrap(line: str, width: int) -> tuple[tuple[int, int], ...]:
    spans = []
    start = 0
    while (end := _row_end(line, start, width)) < len(line):
        spans.append((start, end))
        start = end
    return (*spans, (start, end))


def _row_end(line: str, start: int, width: int) -> int:
    ahead = line[start : start + width + 1]
    if ahead.isascii() and ahead.isprintable():
        end = min(start + width, len(line))
    else:
        end = start
        while end < len(line):
            beyond = graphemes.after(line, end)
            width -= cell_len(_shown(line[end:beyond]))
            if width < 0 and end > start:
                break
            end = beyond
    if end == len(line) or cell_len(line[end]) > 1:  # Chinese and Japanese break anywhere
        return end
    # A space may hang in the free column, unless the cursor would then have no place after it.
    space = line.rfind(" ", start, min(end + 1, len(line) - 1))
    return graphemes.after(line, space) if space > start else end
