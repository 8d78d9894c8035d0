"""What the mouse is doing between a press and its release."""

from dataclasses import dataclass

from textual.geometry import Offset

from smith_tui.ui.chat.selection import Unit

_REPEAT_SECONDS = 0.4
_UNITS: tuple[Unit, ...] = ("character", "word", "line")


@dataclass
class Press:
    start: Offset
    time: float
    clicks: int
    was_following: bool
    at: Offset
    dragged: bool = False
    is_down: bool = True

    @classmethod
    def after(cls, last: "Press | None", at: Offset, time: float, was_following: bool) -> "Press":
        again = last and last.start == at and not last.dragged and time - last.time < _REPEAT_SECONDS
        return cls(at, time, last.clicks % len(_UNITS) + 1 if last and again else 1, was_following, at)

    @property
    def unit(self) -> Unit:
        return _UNITS[self.clicks - 1]

    @property
    def selects(self) -> bool:
        return self.dragged or self.clicks > 1

    def move(self, at: Offset) -> None:
        self.at = at
        self.dragged |= at != self.start

    def pull(self, height: int) -> int:
        """Rows to scroll by, while a drag rests on the top or bottom row or beyond."""
        y = self.at.y
        if y <= 0 and y < self.start.y:
            return y - 1
        return y - height + 2 if y >= height - 1 and y > self.start.y else 0
