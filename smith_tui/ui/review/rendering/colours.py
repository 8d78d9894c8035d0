"""Syntax colours for the lines on screen, worked out a block at a time and away from the event loop."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment

from smith_tui.ui.drawing.syntax import highlight, language_of
from smith_tui.ui.review.rendering.code import split_end
from smith_tui.ui.review.state.file_diff import Page, Side
from smith_tui.ui.theme.theme import Theme

_BLOCK = 120
_EXACT_LINES = 1200
_LEAD_IN = 120
_MAX_BLOCKS = 64


@dataclass(frozen=True, slots=True, eq=False)
class _Block:
    page: Page
    side: Side
    number: int


class Colours:
    def __init__(self, theme: Theme) -> None:
        self._theme = theme
        # Keyed by the identity of a page's lines, which the block beside the colours keeps alive.
        self._known: dict[tuple[int, int], tuple[_Block, list[list[Segment]]]] = {}
        self._wanted: dict[tuple[int, int], _Block] = {}

    def line(self, page: Page, side: Side, index: int) -> list[Segment]:
        """The text of a line: plain until `fetch` has coloured it."""
        lines = page.lines(side)
        key = id(lines), index // _BLOCK
        if known := self._known.get(key):
            return known[1][index % _BLOCK]
        self._wanted[key] = _Block(page, side, index // _BLOCK)
        return [Segment(_text(page, lines[index]), self._theme.style("text"))]

    @property
    def lacking(self) -> bool:
        return bool(self._wanted)

    def fetch(self) -> None:
        """Colour the blocks that were asked for last. Those before them have scrolled by. Blocking."""
        wanted, self._wanted = self._wanted, {}
        recent = list(self._known.items())[-_MAX_BLOCKS:]
        fetched = [(key, (block, self._colour(block))) for key, block in list(wanted.items())[-_MAX_BLOCKS // 2 :]]
        self._known = dict(recent + fetched)
        for key in wanted:
            self._wanted.pop(key, None)

    def _colour(self, block: _Block) -> list[list[Segment]]:
        lines, start = block.page.lines(block.side), block.number * _BLOCK
        first = _starting_point(lines, start)
        texts = [_text(block.page, line) for line in lines[first : start + _BLOCK]]
        language = "" if block.page.is_view else language_of(block.page.name)
        return highlight(texts, language, self._theme)[start - first :]


def _text(page: Page, line: str) -> str:
    return line.removesuffix("\n") if page.is_verbatim else split_end(line)[0]


def _starting_point(lines: Sequence[str], start: int) -> int:
    """The top of the file if that is near, else a line that is unlikely to be inside a string or comment."""
    if start <= _EXACT_LINES:
        return 0
    above = range(start, start - _LEAD_IN, -1)
    return next((index for index in above if lines[index - 1].isspace() and lines[index][:1].isalpha()), start)
