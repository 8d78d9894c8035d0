"""What is laid over the rows: the selection, matches, the cursor, and the signs of scrolling."""

from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from smith_tui.ui.chat.layout import Place
from smith_tui.ui.chat.rows import MARGIN, Row
from smith_tui.ui.chat.search import Search
from smith_tui.ui.chat.selection import Selection
from smith_tui.ui.theme.theme import Theme

MORE_BELOW = " ↓ more below "


@dataclass
class Marks:
    selection: Selection | None = None
    search: Search | None = None
    cursor: int | None = None
    """The entry chosen with the keyboard."""

    def draw(self, place: Place, row: Row, theme: Theme) -> Strip:
        ranges = self._matches(place, row, theme)
        if self.selection and (offsets := self.selection.within(place, row)):
            ranges.append((*offsets, theme.style("selection")))
        strip = row.marked(ranges) if ranges else row.strip
        if place.entry != self.cursor or place.block == 0:
            return strip
        rest = strip.crop(MARGIN)
        if place[1:] == (1, 0, 0):
            rest = rest.apply_style(theme.style("cursor_line"))
        return Strip([Segment("▌", theme.style("accent")), *rest], strip.cell_length)

    def _matches(self, place: Place, row: Row, theme: Theme) -> list[tuple[int, int, Style]]:
        if not self.search:
            return []
        current, reach = self.search.current, len(self.search.text)
        return [
            (*match.span(), theme.style("current_match" if (*place[:3], match.start()) == current else "match"))
            for match in self.search.pattern.finditer(row.text, max(0, row.start - reach), row.end + reach)
        ]


def with_thumb(strip: Strip, theme: Theme) -> Strip:
    return Strip([*strip, Segment("▐", theme.style("faint"))], strip.cell_length + 1)


def with_more_below(strip: Strip, theme: Theme) -> Strip:
    sign = MORE_BELOW if strip.cell_length > 2 * len(MORE_BELOW) else "↓"
    kept = strip.crop(0, strip.cell_length - len(sign))
    return Strip([*kept, Segment(sign, theme.style("panel accent"))], strip.cell_length)
