"""A list of choices above the text, with one selected."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.segment import Segment
from textual.strip import Strip

from smith_tui.model.frozen import frozen
from smith_tui.ui.drawing.safe import one_line
from smith_tui.ui.drawing.wrap import shorten
from smith_tui.ui.theme.theme import Theme

_MAX_ROWS = 8


@frozen
class Choice:
    label: str
    description: str = ""
    matched: frozenset[int] = frozenset()
    """Offsets in the label."""


@dataclass
class Menu:
    choices: Sequence[Choice] = ()
    note: str = ""
    """A last row, which cannot be chosen."""
    selected: int = 0
    moved: bool = False
    of_paths: bool = False
    """A path that is too long loses its start rather than its end."""
    _top: int = 0

    @property
    def height(self) -> int:
        return min(len(self.choices), _MAX_ROWS) + bool(self.note)

    def move(self, step: int) -> None:
        if self.choices:
            self.selected, self.moved = (self.selected + step) % len(self.choices), True

    def select_row(self, row: int) -> bool:
        """False if that row of the drawn menu holds no choice."""
        if row >= min(len(self.choices), _MAX_ROWS):
            return False
        self.selected = self._top + row
        return True

    def draw(self, width: int, height: int, looks: Theme) -> list[Strip]:
        note = [_row([Segment(f"  {self.note}", looks.style("surface muted"))], "surface", width, looks)]
        note = note[: bool(self.note and height)]
        room = height - len(note)
        self._top = min(max(self._top, self.selected - room + 1), self.selected)
        column = max((cell_len(choice.label) for choice in self.choices if choice.description), default=0)
        shown = range(self._top, min(self._top + room, len(self.choices)))
        signs = {shown.start: "↑ " * bool(shown.start), shown.stop - 1: "↓ " * (shown.stop < len(self.choices))}
        return [self._draw_choice(index, signs.get(index) or "  ", column, width, looks) for index in shown] + note

    def _draw_choice(self, index: int, sign: str, column: int, width: int, looks: Theme) -> Strip:
        choice = self.choices[index]
        ground, pointer = ("selection", "▸ ") if index == self.selected else ("surface", sign)
        plain, strong = looks.style(ground), looks.style(f"{ground} key")
        segments = [Segment(pointer, strong)]
        start = max(len(choice.label) - (width - 4), 0) if self.of_paths else 0
        segments.append(Segment("…" if start else "", plain))
        segments += Segment.simplify(
            Segment(character, strong if offset in choice.matched else plain)
            for offset, character in enumerate(choice.label[start : start + width], start)
        )
        gap = " " * (column - cell_len(choice.label) + 2)
        quiet = plain if index == self.selected else looks.style("surface muted")
        segments.append(Segment(choice.description and gap + choice.description, quiet))
        return _row(segments, ground, width, looks)


def _row(segments: list[Segment], ground: str, width: int, looks: Theme) -> Strip:
    safe = [Segment(one_line(text), style) for text, style, _ in segments]
    return Strip(shorten(safe, width)).extend_cell_length(width, looks.style(ground))
