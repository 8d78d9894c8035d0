"""What every dialog has: a box over the app, a heading that wraps, a text box and key hints."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from rich.segment import Segment
from textual import events
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.strip import Strip

from smith_tui.ui.bars.hints import HintLine
from smith_tui.ui.composer.editor import Editor
from smith_tui.ui.drawing.lines import LineView
from smith_tui.ui.drawing.safe import visible
from smith_tui.ui.drawing.wrap import wrap

Result = TypeVar("Result")


class Dialog(ModalScreen[Result | None], inherit_bindings=False):
    """Dismissed with None by Esc."""

    def leave(self, result: Result | None = None) -> None:
        if self.is_active:  # two quick presses of Enter must not close the screen below
            self.dismiss(result)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("escape", "ctrl+c"):
            event.stop()
            self.leave()


class Heading(LineView):
    """The first line stands out, and the rest explains it."""

    GROUND = "surface"

    def __init__(self, text: str) -> None:
        super().__init__()
        self._lines = visible(text[:5000]).split("\n")

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return min(len(self.draw(width, 0)), viewport.height // 2)

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        styled = (Segment(line, self.looks.style("muted" if n else "heading")) for n, line in enumerate(self._lines))
        return [Strip(row) for segment in styled for row in wrap([segment], max(width, 1))]


class DialogHints(HintLine):
    GROUND = "surface"


class Field(Editor):
    """A text box whose keys go to its dialog first."""

    GROUND = "surface"
    GUTTER = 2

    def __init__(
        self,
        text: str,
        placeholder: str,
        on_press: Callable[[str], bool],
        on_change: Callable[[str], None] = lambda text: None,
        *,
        secret: bool = False,
    ) -> None:
        super().__init__(text, placeholder, max_height=1 if secret else 3)
        self._on_press, self._on_change, self._secret = on_press, on_change, secret

    def press(self, key: events.Key) -> bool:
        return self._on_press(key.key) or super().press(key)

    def show_change(self) -> None:
        super().show_change()
        self._on_change(self.text)

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        if not (self._secret and self.text):
            return super().draw(width, height)
        dots = "•" * min(len(self.text), max(width - self.GUTTER - 1, 0))
        return [Strip([*self.draw_gutter(0, range(1)), Segment(dots), Segment(" ", self.looks.style("text cursor"))])]

    def draw_gutter(self, row: int, shown: range) -> list[Segment]:
        return [Segment("  " if row else "› ", self.looks.style("key"))]
