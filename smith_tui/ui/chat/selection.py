"""A range of the transcript that the user has marked, and its text as it should be pasted."""

import re
from dataclasses import replace
from typing import Literal

from rich.cells import cell_len

from smith_tui.model.frozen import frozen
from smith_tui.ui.chat.layout import Layout, Place
from smith_tui.ui.chat.rows import Row
from smith_tui.ui.drawing.wrap import TAB_SIZE, plain

Unit = Literal["character", "word", "line"]
Span = tuple[Place, Place]

_WORD = re.compile(r"[\w/~]+(?:[-./:@]+[\w/~]+)*|\s+|.")


@frozen
class Selection:
    unit: Unit
    anchor: Span
    """The character, word or line on which the button went down."""
    head: Span

    @classmethod
    def at(cls, place: Place, row: Row, unit: Unit) -> "Selection":
        span = _unit_at(place, row, unit)
        return cls(unit, span, span)

    def to(self, place: Place, row: Row) -> "Selection":
        return replace(self, head=_unit_at(place, row, self.unit))

    @property
    def span(self) -> Span:
        return min(self.anchor[0], self.head[0]), max(self.anchor[1], self.head[1])

    def within(self, place: Place, row: Row) -> tuple[int, int] | None:
        """The offsets that are selected in a row's line."""
        start, end = self.span
        if not start[:3] <= place[:3] <= end[:3]:
            return None
        return start.offset if start[:3] == place[:3] else 0, end.offset if end[:3] == place[:3] else len(row.text)

    def text(self, layout: Layout) -> str:
        """Without gutters, with wrapped lines whole again and tabs as they were."""
        first, last = self.span
        lines = []
        for place, row in layout.rows_from(first._replace(offset=0)):
            if place[:3] > last[:3]:
                break
            if row.start == 0 and (offsets := self.within(place, row)):
                source = plain(row.line.segments)
                text = source[_before_expansion(source, offsets[0]) : _before_expansion(source, offsets[1])]
                whole_start = offsets[0] == 0 and first[:3] != last[:3]
                text = (row.line.copied_lead if whole_start else "") + text
                lines.append(text if row.line.fit == "code" else text.rstrip())
        return "\n".join(lines)


def _unit_at(place: Place, row: Row, unit: Unit) -> Span:
    start, end = place.offset, min(place.offset + 1, len(row.text))
    if unit == "line":
        start, end = 0, len(row.text)
    elif unit == "word":
        start, end = next((word.span() for word in _WORD.finditer(row.text) if word.end() > start), (start, end))
    else:
        while end < len(row.text) and cell_len(row.text[end]) == 0:  # an accent goes with its letter
            end += 1
    return place._replace(offset=start), place._replace(offset=end)


def _before_expansion(source: str, offset: int) -> int:
    """Turn an offset in the text whose tabs are expanded into one in the text itself."""
    if "\t" not in source:
        return offset
    column = 0
    for index, character in enumerate(source):
        if offset <= 0:
            return index
        cells = TAB_SIZE - column % TAB_SIZE if character == "\t" else cell_len(character)
        offset -= cells if character == "\t" else 1
        column += cells
    return len(source)
