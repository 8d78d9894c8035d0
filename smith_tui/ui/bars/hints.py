"""The line of key hints, which also carries short-lived messages."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from rich.segment import Segment
from textual.strip import Strip
from textual.timer import Timer

from smith_tui.ui.drawing.lines import LineView
from smith_tui.ui.drawing.safe import one_line
from smith_tui.ui.drawing.wrap import shorten

Hints = Sequence[tuple[str, str]]
"""Keys with their words, the most important first. The last is kept when others must go."""


class HintLine(LineView):
    def __init__(self, hints: Callable[[], Hints]) -> None:
        super().__init__()
        self._hints = hints
        self._message = ""
        self._timer: Timer | None = None

    def flash(self, message: str, seconds: float = 0) -> None:
        if self._timer:
            self._timer.stop()
        self._message = message
        self._timer = self.set_timer(seconds or 2 + len(message) / 25, lambda: self.flash("")) if message else None
        self.repaint()

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        style = self.looks.style
        if self._message:
            return [Strip(shorten([Segment(one_line(self._message), style("accent"))], width))]
        hints = list(self._hints())
        while len(hints) > 2 and sum(cell_len(key + words) + 4 for key, words in hints) - 3 > width:
            del hints[-2]
        segments = []
        for key, words in hints:
            segments += [Segment(one_line(key), style("key")), Segment(f" {one_line(words)}   ", style("muted"))]
        return [Strip(segments)]
